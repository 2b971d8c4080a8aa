import { splitIdentifier, wordSet } from "./values.ts";

// Whether a name is one for a secret.

/** A person chooses a `password`, so nearly any value is one. A `token` is not words, and a `key` must be random. */
type Rank = "password" | "token" | "key";

const passwordName =
  /(?:password|passwd|passphrase|passcode|(?:db|pg|ssh|root|admin|user|bind|require|store|key|smtp|mysql)(?:pass|pwd?)|^(?:pass|pwd?|psk))\d{0,2}$/;
const tokenName = /(?:secret|token|credentials?|^creds|(?:api|access|secret|private|app|auth|master)key)\d{0,2}$/;
const keyName = /^(?:keys?|auth|sig|signing|signature|salt|sid|session|tokens|secrets|\w*sess(?:ion)?id)\d?$/;
const secretKeys = wordSet("api access secret private auth signing encryption master license licence app client admin");
const accounts = wordSet(
  "db database admin root user smtp mail ftp sftp ssh mysql pg redis mongo ldap proxy login wifi auth",
);
/** Before `key` or `token`, these make it no credential. */
export const harmlessQualifiers = wordSet(`
  public pub gpg pgp publishable cache primary foreign partition sort idempotency row object storage map lookup dedup i18n translation
  query routing host site page next continuation cancellation cancel design pad eos bos unk`);
/** After the word for a secret, these make the name one for something about it. */
const attributes = wordSet(`
  name names id ids file filename path dir url uri endpoint host port user username type kind length len size count min max limit
  budget usage used cost ttl timeout expiry expires expiration lifetime age at ms time date header field param label prompt hint text
  message msg error err title placeholder description env var ref arn policy pattern regex prefix suffix format mode method
  provider source store manager service required enabled reset changed algorithm alg version index rate scope scopes helper
  command cmd stdin input class selector icon status state strategy encoding encoder hasher backend fingerprint sha digest checksum email`);

export interface SecretName {
  readonly rank: Rank;
  /** `API_KEY`: in capitals, as a variable of the environment is. */
  readonly isVariable: boolean;
  readonly isFlag: boolean;
  readonly words: readonly string[];
  /** What stands before the name on its line. */
  readonly before: string;
}

function rankOf(words: readonly string[], at: number, isVariable: boolean): Rank | undefined {
  const [word = "", previous = ""] = [words[at], words[at - 1]];
  if (passwordName.test(word)) {
    // `first_pass` is none.
    const isSure = !/^pass\d*$/.test(word) || accounts.has(previous) || (isVariable && at > 0);
    return isSure ? "password" : "token";
  }
  if (harmlessQualifiers.has(previous)) return undefined;
  if (tokenName.test(word) || (/^key\d?$/.test(word) && secretKeys.has(previous))) return "token";
  return keyName.test(word) || (word === "id" && previous === "session") ? "key" : undefined;
}

export function parseNameEndingAt(text: string, end: number): SecretName | undefined {
  const line = text.slice(Math.max(0, end - 100), end);
  let start = line.length;
  while (start > 0 && /[\w.-]/.test(line[start - 1] ?? "")) start--;
  const name = line.slice(line.startsWith("\\n", start - 1) ? start + 1 : start);
  const before = line.slice(line.lastIndexOf("\n", start) + 1, start);
  const own = splitIdentifier(name);
  // "api key" and "cache key" are names of two words.
  const words = own.length === 1 ? [...splitIdentifier(/[A-Za-z]+(?= $)/.exec(before)?.[0] ?? ""), ...own] : own;
  if (name === "PASS" && text[end] === ":") return undefined; // a test's verdict
  const isVariable = name === name.toUpperCase();
  for (let at = words.length - 1; at >= words.length - own.length; at--) {
    const rank = rankOf(words, at, isVariable && own.length > 1);
    // `SECRET_KEY_BASE` and `TOKEN_SALT` rank by their first word.
    if (rank === "key" && rankOf(words, at - 1, false) === "token") continue;
    if (rank) {
      const isQualified = at < words.length - 1 && !isVariable && words[at + 1] !== "key";
      return {
        rank: isQualified && rank === "password" ? "token" : rank,
        isVariable,
        isFlag: name.startsWith("-"),
        words: own,
        before,
      };
    }
    if (attributes.has(words[at] ?? "")) return undefined;
  }
  return undefined;
}
