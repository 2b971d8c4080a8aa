import type { Span } from "./split.ts";

// Secrets that no vendor's format gives away: they are known by the words beside them.

export interface Secret extends Span {
  /** In words, for a message that must not quote it. */
  readonly kind: string;
}

type Groups = Record<string, string | undefined> & { value: string };

interface Form {
  readonly kind: string;
  /** Ends with its `value` group. */
  readonly pattern: RegExp;
  readonly accepts: (groups: Groups, before: string) => boolean;
}

const placeholder =
  /^(?:[$%{<[(*~/]|\.\.?[./]|(?:your|my|example|sample|dummy|placeholder|redacted|changeme|change|replace|insert|todo)(?:[_-][a-z_-]+)?$)|x{4}|\*{3}|\.{3}|[_-]here$|^\w+:\/\//i;
/** `sha256`, `Ed25519`, `12-character`. */
const algorithm =
  /^(?:sha|aes|rsa|md|hs|rs|es|base|utf|pbkdf|argon|oauth|hmac|ed|x|chacha|pkcs|uuidv?|u?int)[-#]?\d{1,5}(?:id|array)?(?:-[a-z]+\d{0,4}){0,2}$|^\d{1,4}-?[a-z]+$/i;
/** A call, a member or a variable: code that fetches the secret. */
const expression =
  /[([{<]|^(?:[a-z_$]\w{0,23}|[A-Z][A-Za-z]*(?=\D*$))(?:\??\.[A-Za-z_$]\w{0,39})+!?$|^[a-z]\w*(?:Token|Key|Secret|Password|_token|_key)$/;
/** `prod/db/password-v2`, `ERR_EXPIRED_401`: a name for something, or its place. */
const words = /^(?:(?:[a-z]+|[A-Z]+|[A-Z][a-z]+|v?\d{1,4})(?:[-_./:@](?!$)|$)){2,}$/;
const namesASecret = /^[\w-]{0,12}(?:pass(?:word|wd)?|pwd|secret|token|key)$/i;

const isMixed = (value: string) => /[\d@#!&^]/.test(value) && /[a-z]/i.test(value) && !algorithm.test(value);
const isRandom = (value: string) =>
  value.length >= 24 && isMixed(value) && /[A-Za-z\d+/]{16}/.test(value) && !words.test(value);
const isPassword = (key = "") => /pass|pwd|密码|口令/i.test(key);

function looksChosen(key: string | undefined, value: string): boolean {
  if (isPassword(key)) return isMixed(value) || /^\d+$/.test(value);
  return value.length >= 8 && isMixed(value) && !words.test(value);
}

/** `key = value`, in a configuration, a command or code. */
function isAssigned({ key = "", sign = "", quote, value }: Groups, before: string): boolean {
  if (!quote && expression.test(value)) return false;
  const isVariable = sign === "=" && key === key.toUpperCase();
  // Most keys are not secret ones.
  if (/^(key|sig)$/i.test(key))
    return sign.includes("=") && isRandom(value) && (key !== "key" || /[_?&]$/.test(before));
  if (looksChosen(key, value)) return true;
  // Anything else counts only where prose would not put it.
  const isLiteral = quote !== undefined || sign === "=";
  const isTelling = isLiteral
    ? isPassword(key) || isVariable || /^[a-z]{20,}$/i.test(value)
    : isPassword(key) && /^[a-z]{16,}$/.test(value);
  return isTelling && value.length >= 8 && !namesASecret.test(value) && !algorithm.test(value);
}

/** "The password is …", `--token …`, `PASSWORD '…'`. */
function isStated({ key = "", verb, quote, value }: Groups, before: string): boolean {
  const isIntroduced =
    verb !== " " || /--[\w-]*$|\blogin \S+ $/.test(before) || (quote !== undefined && isPassword(key));
  return isIntroduced && !/^(key|sig)$/i.test(key) && looksChosen(key, value) && !expression.test(value);
}

const keys =
  "pass(?:word|wd|phrase)|[_.-]pass|pwd|secret(?:_key_base)?|token|credentials?|session_?id(?==)|(?:(?:api|access|secret|private|auth|signing|encryption|master)[_ -]?)?key|sig(?==)";
const quote = String.raw`\\?["'\x60]`;
const value = String.raw`(?<quote>${quote})?(?<value>[!#-&(-+\--:=?-[\]-_a-{}~][!#-&(-+\--:=-[\]-_a-{}~]{5,400})`;
/** As configuration, code, XML, a table and Kubernetes write it. */
const sign = String.raw`(?:${quote}\]?|\*\*)?(?<sign> {0,4}(?::=|=>|[:=：])(?:\*\*)? {0,20}|(?<=["']), ?(?=["'])|>| {1,20}\| {1,20}|\n {0,20}value: )`;
const verb = String.raw`(?<verb>(?: (?:for|of) [\w .-]{1,40}?)? (?:is|was)(?: now)?(?: (?:set|changed|reset) to)?:? | (?:set|changed|reset) to | )`;
const command = String.raw`mysql(?:dump|admin)? [^\n]{0,100}?-p|(?:sshpass|docker login)(?: [^\n]{0,100}?)? -p ?|redis-cli(?: [^\n]{0,100}?)? -a |curl(?: [^\n]{0,200}?)? (?:-u|--user) ["']?[\w.@-]{1,60}:|IDENTIFIED BY `;

const forms: readonly Form[] = [
  {
    kind: "a password or key",
    pattern: new RegExp(`(?<key>${keys})(?:${sign}|${verb})${value}`, "gi"),
    accepts: (groups, before) => (groups.verb ? isStated(groups, before) : isAssigned(groups, before)),
  },
  {
    kind: "a password or key",
    pattern: new RegExp(
      `(?<key>密码|口令|密钥|秘钥|令牌) ?(?:[已就]?(?:改|设置?|重置|换)?[是为成]了?)?[:：=]? ?[“「]?${value}`,
      "g",
    ),
    accepts: ({ key, value }) => looksChosen(key, value) && !expression.test(value),
  },
  {
    kind: "a password in a command",
    pattern: new RegExp(`(?:${command})${value}`, "g"),
    accepts: ({ value }) => looksChosen("password", value),
  },
  {
    kind: "an authorization header",
    pattern:
      /(?<scheme>Basic|Bearer|uthorization["']?: ?["']?(?:token|bearer|basic)) (?<value>[\w+/.~-]{8,4000}={0,2})/gi,
    accepts: ({ scheme = "", value }, before) =>
      /basic$/i.test(scheme)
        ? /^[\w.@+-]+:[!-~]+$/.test(Buffer.from(value, "base64").toString("latin1"))
        : (isMixed(value) || value.length >= 32) && (value.length >= 16 || /uthorization/i.test(before + scheme)),
  },
  {
    kind: "a password in a URL",
    pattern: /:\/\/(?<user>[\w.%+-]{0,100}):(?<value>[^\s/@"'<>]{3,200})(?=@[\w[])/g,
    accepts: ({ user, value }) => value !== user && !/^(?:pass(?:word|wd)?|pwd|secret|token)$/i.test(value),
  },
];

export function findByForm(text: string): Secret[] {
  const found: Secret[] = [];
  for (const { kind, pattern, accepts } of forms) {
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const written = match.groups?.value ?? "";
      const start = match.index + match[0].length - written.length;
      const value = written.replace(/[.:)\]}>*]+$/, ""); // the sentence's own punctuation
      const before = text.slice(Math.max(0, match.index - 40), match.index);
      const isReal = value.length >= 3 && !placeholder.test(written);
      if (isReal && accepts({ ...match.groups, value }, before)) found.push({ kind, start, end: start + value.length });
      else pattern.lastIndex = start; // `token: password=…`
    }
  }
  return found;
}
