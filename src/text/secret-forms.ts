import type { Span } from "./split.ts";

// Secrets that no vendor's format gives away: they are known by the words beside them.

export interface Secret extends Span {
  /** In words, for a message that must not quote it. */
  readonly kind: string;
}

interface Form {
  readonly kind: string;
  /** Ends with its `value` group. */
  readonly pattern: RegExp;
  readonly accepts: (groups: Record<string, string | undefined> & { value: string }, before: string) => boolean;
}

const placeholder =
  /^(?:[$%{<[(*~/]|\.\.?[./]|(?:your|my|example|sample|dummy|placeholder|redacted|changeme|change|replace|insert|todo)(?:[_-][a-z_-]+)?$)|x{4}|\*{3}|\.{3}|…|[_-]here$|^\w+:\/\//i;
const algorithm =
  /^(?:sha|aes|rsa|md|hs|rs|es|base|utf|pbkdf|argon|oauth|hmac|ed|x|chacha|pkcs|uuidv?|u?int)[-#]?\d{1,5}(?:id)?(?:-[a-z]+\d{0,4}){0,2}$|^\d{1,4}-?[a-z]+$/i;
const expression =
  /[([{<]|^[A-Za-z_$]\w{0,23}(?:\??\.[A-Za-z_$]\w{0,39})+!?$|^[a-z]\w*(?:Token|Key|Secret|Password|_token|_key)$/;
const namesASecret = /pass|pwd|secret|token|key/i;

const isMixed = (value: string) => /[\d@#!&^]/.test(value) && /[a-z]/i.test(value) && !algorithm.test(value);
const isPassword = (key = "") => /pass|pwd|密码|口令/i.test(key);

function looksChosen(key: string | undefined, value: string): boolean {
  return isPassword(key) ? isMixed(value) || /^\d+$/.test(value) : value.length >= 8 && isMixed(value);
}

const keys =
  "pass(?:word|wd|phrase)|[_.-]pass|pwd|secret|token|credentials?|(?:api|access|secret|private|auth|signing|encryption|master)[_ -]?key";
const value = String.raw`(?<quote>\\?["'\x60])?(?<value>[!#-&(-+\--:<-[\]-_a-~]{6,400})`;

const forms: readonly Form[] = [
  {
    kind: "a password or key",
    pattern: new RegExp(
      String.raw`(?<key>${keys})(?:\\?["'\x60]|\*\*)?(?<sign> {0,4}(?::=|=>|[:=：])(?:\*\*)? {0,20})${value}`,
      "gi",
    ),
    accepts({ key = "", sign, quote, value }) {
      if (!quote && expression.test(value)) return false;
      if (looksChosen(key, value)) return true;
      // Letters alone count only where prose would not put them: in quotes, or as `NAME=value`.
      const isLiteral = quote !== undefined || sign === "=";
      const isTelling = isPassword(key) || (sign === "=" && key === key.toUpperCase()) || value.length >= 20;
      return isLiteral && isTelling && value.length >= 8 && !namesASecret.test(value) && !algorithm.test(value);
    },
  },
  {
    kind: "a password or key",
    pattern: new RegExp(`(?<key>${keys})(?<verb> is:? | was | (?:set|changed|reset) to | )${value}`, "gi"),
    accepts: ({ key, verb, value }, before) =>
      (verb !== " " || /--[\w-]*$/.test(before)) && looksChosen(key, value) && !expression.test(value),
  },
  {
    kind: "a password or key",
    pattern: new RegExp(
      `(?<key>密码|口令|密钥|秘钥|令牌) ?(?:[已就]?(?:改|设置?|重置)?[是为成])?[:：=]? ?[“「]?${value}`,
      "g",
    ),
    accepts: ({ key, value }) => looksChosen(key, value) && !expression.test(value),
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
  {
    kind: "a private key",
    pattern:
      /PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n|[\w-]{1,20}: [^\n]{0,80}){1,12}(?<value>[\w+/=]{16}(?:[\w+/=]|(?:\s|\\n){1,20}(?=[\w+/=]{16}|[\w+/=]+(?:\s|\\n)+-----END))*)/g,
    accepts: () => true,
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
      const before = text.slice(Math.max(0, match.index - 24), match.index);
      const isReal = value.length >= 3 && (kind === "a private key" || !placeholder.test(written));
      if (isReal && accepts({ ...match.groups, value }, before)) found.push({ kind, start, end: start + value.length });
      else pattern.lastIndex = start; // `token: password=…`
    }
  }
  return found;
}
