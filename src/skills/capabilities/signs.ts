import { anyOf, either } from "./rules.ts";

// Patterns that mean the same in prose, in a command and in code.
const { raw } = String;

export const url = raw`\b(?:https?|s?ftp|wss?)://[\w[$<{]`;

export const secretFile = either(
  raw`\.ssh\b(?![\w(])(?<!\w\.ssh)`,
  raw`\bid_(?:rsa|dsa|ecdsa|ed25519)\b(?!\.pub)`,
  raw`(?<![\w)\]])\.env(?:rc)?\b(?!\.(?:example|sample|template))`,
  raw`(?<!\w)\.${anyOf("aws azure gnupg netrc npmrc pypirc pgpass git-credentials kube/config docker/config")}\b`,
  raw`\.config/(?:gh|gcloud)\b|/etc/shadow\b|/proc/\w{1,8}/environ\b`,
  raw`\b(?:credentials|secrets?|auth)\.(?:json|ya?ml|toml)\b|\w\.(?:pem|p12|pfx)\b`,
);

/** `MAX_TOKENS`, `EOS_TOKEN` and `SORT_KEY` are not secrets. */
export const secretVariable = either(
  raw`\b(?:[a-z\d]{1,20}_){0,5}(?:(?:api|access|private|secret|signing)_?key|secret|password|passwd|credentials)(?:_[a-z\d]{1,20}){0,2}\b`,
  raw`\b(?:[a-z\d]{1,20}_){0,5}(?<!(?:max|min|eos|bos|pad|unk|next|page|per)_)token\b`,
);
