import { splitIdentifier, wordSet } from "./values.ts";

// Decides whether a variable or field name, such as `DB_PASSWORD`, names a secret.

/**
 * The kind of name sets how much evidence its value needs. A person chooses a `password`, so nearly any value counts. A
 * `token` must not be plain words, and a `key` must be random.
 */
type NameKind = "password" | "token" | "key";

const passwordName =
  /(?:password|passwd|passphrase|passcode|(?:db|pg|ssh|root|admin|user|bind|require|store|key|smtp|mysql)(?:pass|pwd?)|^(?:pass|pwd?|psk))\d{0,2}$/;
const tokenName = /(?:secret|token|credentials?|^creds|(?:api|access|secret|private|app|auth|master)key)\d{0,2}$/;
const keyName = /^(?:keys?|auth|sig|signing|signature|salt|sid|session|tokens|secrets|\w*sess(?:ion)?id)\d?$/;
/** Before `key`, these words make the name a credential. */
const secretKeyQualifiers = wordSet(
  "api access secret private auth signing encryption master license licence app client admin",
);
/** Before `pass`, these words make the name a password. */
const accountWords = wordSet(
  "db database admin root user smtp mail ftp sftp ssh mysql pg redis mongo ldap proxy login wifi auth",
);
/** Before `key` or `token`, these words mean that the name is not a credential. */
export const harmlessQualifiers = wordSet(`
  public pub gpg pgp publishable cache primary foreign partition sort idempotency row object storage map lookup dedup i18n translation
  query routing host site page next continuation cancellation cancel design pad eos bos unk`);
/** After a word for a secret, these words mean that the value only describes the secret, as in `token_url`. */
const attributeWords = wordSet(`
  name names id ids file filename path dir url uri endpoint host port user username type kind length len size count min max limit
  budget usage used cost ttl timeout expiry expires expiration lifetime age at ms time date header field param label prompt hint text
  message msg error err title placeholder description env var ref arn policy pattern regex prefix suffix format mode method
  provider source store manager service required enabled reset changed algorithm alg version index rate scope scopes helper
  command cmd stdin input class selector icon status state strategy encoding encoder hasher backend fingerprint sha digest checksum email`);

export interface SecretName {
  readonly kind: NameKind;
  /** True if the name is in capitals, like the environment variable `API_KEY`. */
  readonly isVariable: boolean;
  readonly isFlag: boolean;
  readonly words: readonly string[];
  /** The text before the name on its line. */
  readonly before: string;
}

function classifyWord(words: readonly string[], at: number, isVariable: boolean): NameKind | undefined {
  const word = words[at] ?? "";
  const previous = words[at - 1] ?? "";
  if (passwordName.test(word)) {
    // `pass` alone is ambiguous: `first_pass` is not a password.
    const isCertain = !/^pass\d*$/.test(word) || accountWords.has(previous) || (isVariable && at > 0);
    return isCertain ? "password" : "token";
  }
  if (harmlessQualifiers.has(previous)) return undefined;
  if (tokenName.test(word) || (/^key\d?$/.test(word) && secretKeyQualifiers.has(previous))) return "token";
  return keyName.test(word) || (word === "id" && previous === "session") ? "key" : undefined;
}

/** Reads the name that ends at the offset `end`. Returns undefined unless it names a secret. */
export function parseNameEndingAt(text: string, end: number): SecretName | undefined {
  const line = text.slice(Math.max(0, end - 100), end);
  let start = line.length;
  while (start > 0 && /[\w.-]/.test(line[start - 1] ?? "")) start--;
  const name = line.slice(line.startsWith("\\n", start - 1) ? start + 1 : start);
  const before = line.slice(line.lastIndexOf("\n", start) + 1, start);
  const ownWords = splitIdentifier(name);
  // "api key" and "cache key" are names of two words.
  const words =
    ownWords.length === 1 ? [...splitIdentifier(/[A-Za-z]+(?= $)/.exec(before)?.[0] ?? ""), ...ownWords] : ownWords;
  // `PASS:` is a test's result.
  if (name === "PASS" && text[end] === ":") return undefined;
  const isVariable = name === name.toUpperCase();
  for (let at = words.length - 1; at >= words.length - ownWords.length; at--) {
    const kind = classifyWord(words, at, isVariable && ownWords.length > 1);
    // `SECRET_KEY_BASE` and `TOKEN_SALT` take their kind from their first word.
    if (kind === "key" && classifyWord(words, at - 1, false) === "token") continue;
    if (kind) {
      const isQualified = at < words.length - 1 && !isVariable && words[at + 1] !== "key";
      return {
        kind: isQualified && kind === "password" ? "token" : kind,
        isVariable,
        isFlag: name.startsWith("-"),
        words: ownWords,
        before,
      };
    }
    if (attributeWords.has(words[at] ?? "")) return undefined;
  }
  return undefined;
}
