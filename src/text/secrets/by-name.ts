import { parseNameEndingAt, type SecretName } from "./names.ts";
import {
  findValueEnd,
  isCodeWord,
  isExpression,
  isHex,
  isLabel,
  isPlaceholder,
  isRandom,
  looksLikePassword,
  measureRandomness,
  readValueAt,
  readYamlBlockAt,
  type ScannedValue,
  type Secret,
  skipUserName,
  splitIdentifier,
  wordSet,
} from "./values.ts";

// Finds secrets by the name that they are given: `DB_PASSWORD=…`, "the token is …", 密码是….

const keyword = "pass|pw|psk|secret|token|cred|key|auth|sig|sess|sid|salt";
const anyKeyword = new RegExp(keyword, "i");
const quote = String.raw`\\{0,3}["'\x60]`;
/** The forms of assignment that can stand between a name and its value. */
const assignments = [
  String.raw`(?:: ?[\w&[\]|]{1,20} | [a-z]{3,10} )= `, // after a type annotation
  String.raw`[ \t]{0,40}(?::=|\?=|=>|={1,3}|[:：＝])(?:\*\*)?(?: ?[>|][-+]?\r?\n[ \t>]{1,40}|\r?\n[ \t>]{1,40}(?=\S{6,400}(?<!:)(?:\r?\n|$))|[ \t]{0,40})`,
  String.raw`,?\s{0,40}["']?(?<=\W)[vV]alue["']?(?:: ?| ?= ?)`, // a name and a value, as two fields
  String.raw`(?<=\(["'][\w.-]{1,60}["'])(?:, ?|\) (?:or|\|\||\?\?) )(?=["'])| (?:\|\||\?\?) (?=["'])|:-`, // a default
  String.raw`(?<=(?:set|with)[A-Za-z]{3,30})\((?=["'])`, // a setter
  String.raw`>(?=[^<\n]{4,400}<\/)| {1,40}\| {1,40}`, // XML, a table
];
/** The words that can stand between a name and its value in a sentence. */
const verbs = String.raw`(?: (?:for|of|to|on) [\w .@-]{1,40}?)?(?:(?: (?:is|was|should be|will be)(?: now| still| just)?(?: (?:set|changed|reset) to)?|'s| (?:(?:set|changed|reset) )?to):? |(?<=\s\S{1,40}): )|(?<!["'])[ \t]{1,20}(?=["'\x60]|\S{0,40}[\d@#!$]|\w{16})`;
const englishName = new RegExp(
  String.raw`(?<name>(?:${keyword})[\w-]{0,40})(?:${quote}\]?|\*\*)?(?:(?<sign>${assignments.join("|")})|(?<verb>${verbs}))(?=\S)`,
  "gi",
);
const chineseName =
  /(?:(?<password>密[码碼]|口令)|密[钥鑰匙]|[秘私]钥|金鑰|令牌|凭[证据]|授权码|(?:[kK]ey|KEY|[tT]oken|[sS]ecret|[pP]assword)(?= ?[是为改换设]))(?:[（(][^)）\n]{1,20}[)）])?(?:\*\*)? ?(?:已经|[已就都也还]|现在|统一|默认|如下){0,2}(?:(?:[修更]?改|设置?|重置|更新|换)?[是为為成用]了?)?[ \t]{0,4}[:：=＝]?(?:\*\*)?\s{0,4}(?=[!-~“「‘])/g;

const functionWords = wordSet(`
  a an the is are was be of in on for with from to and or not no see use set must should can cannot will if when as at by it this that
  new same`);
const messageWords = wordSet(`
  password passwords your you enter please required invalid incorrect wrong missing least characters confirm forgot reset change stored`);
const programs =
  /^(?:psql|pg_\w+|mysql\w*|npm|npx|pnpm|yarn|node|python3?|docker|make|go|cargo|bash|sh|ssh|sudo|java|git)$/;

const isMessage = (value: string) =>
  /[^ -~]/.test(value) || splitIdentifier(value).some((word) => messageWords.has(word));
const isSentence = (value: string) =>
  isMessage(value) || splitIdentifier(value).some((word) => functionWords.has(word));

/** Judges a value that is certainly text rather than code, as in `password: "…"` or a shell's `PASSWORD=…`. */
function isSecretLiteral({ kind, isVariable, words }: SecretName, value: string): boolean {
  if (/\s/.test(value)) {
    const isPasswordVariable = isVariable && /^(?:pass|pw|secret)/.test(words.at(-1) ?? "");
    if (kind !== "password" && !isPasswordVariable) return false;
    const isTemplate = /^\s|\s$|[$#]\{|%[sdv]/.test(value);
    const isProse = isPasswordVariable || /\d\W?$/.test(value) ? isMessage(value) : isSentence(value);
    return !isTemplate && !isProse;
  }
  if (/[^ -~]/.test(value) && !/\d/.test(value)) return false;
  if (kind === "password" && (looksLikePassword(value) || /\d/.test(value))) return true;
  if (value.length < 8) return false;
  if (isToken(value) || (/\d/.test(value) && /^[A-Za-z\d]+$/.test(value) && isVariable)) return true;
  const isDistinctiveWord = (word: string) => !isCodeWord(word) && !words.includes(word);
  // `TOKEN_ENV = "GITHUB_TOKEN"` names a variable.
  if (/^[A-Z]+(?:_[A-Z\d]+)+$/.test(value) || !splitIdentifier(value).some(isDistinctiveWord)) return false;
  return kind === "password" || (isVariable && /[a-z]/i.test(value)) || /^[a-z]{20,}$/i.test(value);
}

const isToken = (value: string) =>
  value.length >= 8 &&
  (isLabel(value) ? value.length >= 16 && isRandom(value) : looksLikePassword(value) && !isNumberedName(value));
/** `ServiceAccountV1`, `tokenizer2`. */
const isNumberedName = (value: string) =>
  /^[A-Za-z_]+\d(?:[A-Z_][A-Za-z_]*)?$/.test(value) && measureRandomness(value) < 0.3;

/** Judges an unquoted word where a variable or a type could also stand, as in `password: TigerMountainBlue`. */
function isSecretWord(value: string, standsAlone: boolean): boolean {
  if (/^\d+$|^[\w-]+-\d$/.test(value) || looksLikePassword(value)) return true;
  // A form calls its two fields `password1` and `password2`.
  if (/^[A-Za-z][a-z]+\d$/.test(value)) return standsAlone || !/^(?:pass|pw)/.test(value);
  const words = splitIdentifier(value);
  const isPassphrase = /^(?:[A-Z][a-z]{2,}){3,}$/.test(value);
  if (!(standsAlone || isPassphrase) || value.length < 8) return /^[a-z]{16,}$/.test(value);
  if (words.length === 1) return !isCodeWord(words[0] ?? "") && !/(?:ed|ing|less|able|ion|ly)$/.test(value);
  if (/^[A-Z][a-z]/.test(value)) return !isCodeWord(words.at(-1) ?? "") || /^(?:super|my|top)$/.test(words[0] ?? "");
  return !words.some(isCodeWord) && !/^[A-Z_]+$/.test(value);
}

/** In a sentence, a word with a digit cannot be a variable, so it counts as a password. */
const isProsePassword = (value: string, standsAlone: boolean) =>
  /^[\w!-]*\d[\w!-]*$/.test(value) || isSecretWord(value, standsAlone);

function isSecretKey({ words, isVariable }: SecretName, value: string): boolean {
  if (value.length < 16 || /\s/.test(value) || !isRandom(value) || isLabel(value)) return false;
  // A value that is named `key` or `session` is often only a hash or a UUID, so those need further evidence.
  if (isHex(value)) return words.length > 1 ? isVariable || words.at(-1) === "key" : !value.includes("-");
  if (/[\da-f]{8}-[\da-f]{4}-|[\da-f]{32}/.test(value)) return isVariable && words.at(-1) === "key";
  return /^[\w+/=.%:~-]+$/.test(value) ? /[A-Za-z\d+/]{12}/.test(value) : isVariable;
}

/** Extends an unquoted password to the end of its line, if the line reads as a passphrase with spaces. */
function extendToLineEnd(
  text: string,
  name: SecretName,
  value: ScannedValue,
): { value: ScannedValue; isWholeLine: boolean } {
  const line = /^[^\n]*?(?=\s+#|[ \t\r]*(?:\n|$))/.exec(text.slice(value.start, value.start + 200))?.[0] ?? "";
  if (value.isQuoted || !/^[\s>*+-]*(?:export |ENV )?$/.test(name.before)) return { value, isWholeLine: false };
  const [, ...laterWords] = line.split(" ");
  if (laterWords.length === 0) return { value, isWholeLine: line === value.text };
  const isPhrase =
    name.kind === "password" &&
    laterWords.length <= 7 &&
    laterWords.every(isPassphraseWord) &&
    !/[,;(]$|^\w+,/.test(line) &&
    !isSentence(laterWords.join(" ")) &&
    (name.isVariable ||
      looksLikePassword(value.text) ||
      !(isSentence(value.text) || splitIdentifier(value.text).every(isCodeWord)));
  return isPhrase
    ? { value: { ...value, text: line, isQuoted: true }, isWholeLine: true }
    : { value, isWholeLine: false };
}

const isPassphraseWord = (word: string) =>
  /^[\w!@#$%^&*(][\w!@#$%^&*()?.,'-]*$/.test(word) && !programs.test(word) && !/^(?:&&|\(.*)$/.test(word);

/** Outside a cookie or a URL, a session id identifies a chat and is not a secret. */
const isChatId = ({ words }: SecretName, sign: string, value: string) =>
  /(?:^| )session(?: id)?$/.test(words.join(" ")) && (sign !== "=" || /^ses(?:sion)?_/.test(value));

/** Judges the value in `name = value`, and returns its full extent if it is a secret. */
function judgeAssignment(
  text: string,
  name: SecretName,
  sign: string,
  candidate: ScannedValue,
): ScannedValue | undefined {
  if (isPlaceholder(candidate.text) || (!name.isVariable && !candidate.isQuoted && isExpression(candidate.text)))
    return undefined;
  const { value, isWholeLine } = /[>|][-+]?\r?\n/.test(sign)
    ? { value: readYamlBlockAt(text, candidate.start), isWholeLine: true }
    : extendToLineEnd(text, name, candidate);
  if (value.text.length < 6) return undefined;
  if (name.kind === "key" && isChatId(name, sign, value.text)) return undefined;
  if (name.kind === "key") return isSecretKey(name, value.text) ? value : undefined;
  const isShell = sign === "=" && (name.isVariable || /[?&;]$/.test(name.before));
  if (!value.isQuoted && isExpression(value.text) && (!isShell || /^(?:os|process|self)\.|\(["'`]?$/.test(value.text)))
    return undefined;
  // `define("PASSWORD", "…")` has the form of a list of names.
  if (sign.startsWith(",") && !/value/i.test(sign) && !name.isVariable && !isToken(value.text)) return undefined;
  const isLiteral = value.isQuoted || isShell || sign === ">" || (name.isVariable && isWholeLine && sign.includes(":"));
  if (isLiteral) return isSecretLiteral(name, value.text.replace(/\r?\n[ \t>]*/g, "")) ? value : undefined;
  const isSecret = name.kind === "password" ? isSecretWord(value.text, isWholeLine) : isToken(value.text);
  return isSecret ? value : undefined;
}

/** Judges a value that follows its name without an assignment: "The password is …", `--token …`, `PASSWORD '…'`. */
function isStatedSecret(name: SecretName, verb: string, { text: value, isQuoted }: ScannedValue): boolean {
  if (value.length < 6 || isPlaceholder(value) || isExpression(value) || name.kind === "key") return false;
  if (/[$/]$/.test(name.before) || /^[A-Za-z_]+=./.test(value)) return false;
  const isIntroduced = /\S/.test(verb) || name.isFlag || /(?:ENV|setx?|login \S+) $/.test(name.before);
  if (name.kind === "token")
    return (
      !/\s/.test(value) &&
      isToken(value) &&
      (isIntroduced || name.isVariable || (/^key/.test(name.words[0] ?? "") && isRandom(value)))
    );
  if (isQuoted && /\s/.test(value)) return isIntroduced && isSecretLiteral(name, value);
  if (isIntroduced) return isProsePassword(value, isQuoted);
  return looksLikePassword(value) && !isLabel(value) && !isHex(value);
}

/** In `"token: " + value`, the quote ends the string that holds the name. */
const closesString = ({ before }: SecretName, next: string) =>
  /^["'`][\s+,.;)]/.test(next) && before.includes(next[0] ?? "");

/** A fallback for any other wording: the first word after "password" that has a capital, a digit and a sign. */
const nearPassword =
  /(?:assword|ASSWORD|asswd|密[码碼]|口令)[\s\S]{0,50}?(?<![\w!@#$%^&*./\\:+=-])(?=[\w!@#$%^&*]{0,40}[!@#$%^&*])(?=[\w!@#$%^&*]{0,40}\d)([A-Za-z\d][\w!@#$%^&*]{7,40})(?![\w!@#$%^&*=/(-]|\.\w)/g;
const isStrongPassword = (value: string) =>
  /[A-Z]/.test(value) && /[a-z]/.test(value) && !isPlaceholder(value) && !/\*\*$/.test(value);

/** A cheap test guards each pattern, because compiling the patterns would be most of the cost of screening a query. */
export function findByName(text: string): Secret[] {
  const isEnglish = anyKeyword.test(text);
  const isChinese = /[\u4e00-\u9fff]/.test(text);
  return [
    ...(isEnglish ? findEach(text, englishName, readEnglishSecret) : []),
    ...(isChinese ? findEach(text, chineseName, readChineseSecret) : []),
    ...(isEnglish || isChinese ? findNearPassword(text) : []),
  ];
}

function findEach(
  text: string,
  pattern: RegExp,
  readSecret: (text: string, match: RegExpExecArray) => ScannedValue | undefined,
) {
  const found: Secret[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const value = readSecret(text, match);
    // A rejected match may contain another name ("the token for the password: …"), so only its own name is skipped.
    pattern.lastIndex = value
      ? findValueEnd(text, value)
      : match.index + (match.groups?.name?.length ?? match[0].length);
    if (value) found.push({ kind: "a password or key", start: value.start, end: pattern.lastIndex });
  }
  return found;
}

function readEnglishSecret(text: string, { index, 0: matchText, groups }: RegExpExecArray): ScannedValue | undefined {
  const { name: nameEnd = "", sign, verb = "" } = groups ?? {};
  const parsedName = parseNameEndingAt(text, index + nameEnd.length);
  const from = index + matchText.length;
  if (!parsedName || (!/["'`]/.test(matchText) && closesString(parsedName, text.slice(from, from + 2))))
    return undefined;
  const isPair = /^cred/.test(parsedName.words.at(-1) ?? "") || /user(?:name)? ?\/ ?$/i.test(parsedName.before);
  const start = isPair ? skipUserName(text, from) : from;
  const name: SecretName = start > from ? { ...parsedName, kind: "password" } : parsedName;
  const value = readValueAt(text, start);
  if (sign !== undefined) return judgeAssignment(text, name, sign, value);
  return isStatedSecret(name, verb, value) ? value : undefined;
}

function readChineseSecret(text: string, { index, 0: matchText, groups }: RegExpExecArray): ScannedValue | undefined {
  const isPair = /(?:[账帐][号户]|用户名)[/和与、]?$/.test(text.slice(Math.max(0, index - 4), index));
  const candidate = readValueAt(text, isPair ? skipUserName(text, index + matchText.length) : index + matchText.length);
  const { text: value, isQuoted } = candidate;
  if (value.length < 6 || /[^ -~]/.test(value) || isPlaceholder(value) || isExpression(value)) return undefined;
  const standsAlone = /[是为為成了:：=＝]/.test(matchText) && (isQuoted || value.length >= 10);
  const isSecret = groups?.password ? isProsePassword(value, standsAlone) : isToken(value);
  return isSecret ? candidate : undefined;
}

function findNearPassword(text: string): Secret[] {
  return Array.from(text.matchAll(nearPassword)).flatMap(({ index, 0: { length }, 1: value = "" }) =>
    isStrongPassword(value) ? { kind: "a password", start: index + length - value.length, end: index + length } : [],
  );
}
