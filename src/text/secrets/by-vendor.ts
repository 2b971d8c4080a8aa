import { createRequire } from "node:module";
import { packagePath } from "../../platform/fs/paths.ts";
import { isHex, isRandom, type Secret } from "./values.ts";

// Finds tokens in a vendor's own format, with secretlint's rules and with further patterns that it lacks.

/** The prefixes of random tokens that secretlint does not know, or knows only at one length. Most are from gitleaks' rule set. */
const prefixes = String.raw`gh[pousr]_ github_pat_ GR1348941 hf_ sk- [sr]k_(?:live|test|prod)_ whsec_ AIza GOCSPX- 1//0 ATATT3 LTAI AKID
  AGE-SECRET-KEY- AKCp cmVmd CLOJARS_ EZ[AT]K (?<![+/])EAA[ACM] FLWSECK(?:_TEST)?- sq0(?:atp|csp)- sntryu_ shippo_(?:live|test)_ fw_
  sm_[aps]at_ dnkey- NRII- s-s4t2 xox[a-z]- xapp- AQVN hv[sb]\. s\.(?=[A-Za-z\d]{24}\b)(?=[A-Za-z]*\d) sha256~ pat-(?:na|eu)\d-`;
const formats = [
  String.raw`(?:${prefixes.split(/\s+/).join("|")})(?<body>[\w-]{16,})`,
  String.raw`(?:ops_eyJ|eyJrIjoi|ZXlKaGJH|ABSK|bedrock-api-key-|sntrys_|fm(?:1[ar]|2)_)[\w+/=]{60,}`, // tokens in base64
  String.raw`gl(?:pat|ptt|rt|dt|ft|ffct|imt|cbt|oas|soat|agent)-(?![a-z-]{20})[\w-]{20,}(?:\.\d\w+)*`, // GitLab
  String.raw`A[KSB]IA[A-Z\d]{16}\b`, // AWS
  String.raw`(?<![_-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}`, // a JWT
  String.raw`A3-[A-Z\d]{6}(?:-[A-Z\d]{5,11}){4,5}\b`, // 1Password
  String.raw`[\w~.]{3}\dQ~[\w~.-]{30,33}[\w~-]`, // Azure
  String.raw`pat[A-Za-z\d]{14}\.[\da-f]{64}`, // Airtable
  String.raw`4b1d(?![\da-f]{38})[A-Za-z\d]{38}\b`, // ClickHouse
  String.raw`v1\.0-[\da-f]{24}-[\da-f]{146}`, // Cloudflare
  String.raw`[MNO][\w-]{23,25}\.[\w-]{6}\.(?=[\w-]{0,38}\d)[\w-]{27,38}(?![\w-])`, // Discord
  String.raw`\d{15,16}\|[\w-]{27,40}`, // Facebook
  String.raw`[\da-f]{32}-us\d{1,2}\b`, // Mailchimp
  String.raw`[A-Za-z\d]{6}_[A-Za-z\d]{29}_mmk\b`, // MaxMind
  String.raw`API-[A-Z\d]{26,}\b`, // Octopus
  String.raw`access-(?:sandbox|development|production)-[\da-f-]{36}`, // Plaid
  String.raw`\d{8,10}:AA[\w-]{30,}`, // Telegram
  String.raw`[A-Za-z\d]{14}\.atlasv1\.[\w=-]{60,}`, // Terraform
  String.raw`SK[\da-f]{32}\b`, // Twilio
  String.raw`A{19,22}(?=\w{0,60}%)[\w%]{80,}`, // X
  String.raw`[\da-f]{32}\.(?=[a-z\d]{0,15}[A-Z])[A-Za-z\d]{16}\b`, // Zhipu
  String.raw`(?<=api/webhooks/)\d+/[\w-]{16,}|(?<=/bot/v2/hook/|/webhook/send\?key=|/IncomingWebhook/)[\w-]{20,}`, // webhooks
];
const anyFormat = new RegExp(String.raw`(?<![A-Za-z\d])(?:${formats.join("|")})`, "g");

/**
 * The part of secretlint's internal rule interface that its text rules use; package.json pins the version for this
 * reason. secretlint's own runner is not used, because it is asynchronous and keeps a profile of every call.
 */
interface SecretlintRule {
  readonly meta: { readonly id: string };
  create(
    context: {
      createTranslator(): (id: string) => string;
      report(finding: { message: string; range: [number, number] }): void;
    },
    options: object,
  ): { file(source: { content: string; filePath: string; ext: string }): void };
}

/**
 * `filter-comments` would let a text switch the scan off. The other rules cover files, keys and URLs, which AMS finds
 * itself.
 */
const unusedRules = /filter-comments|gcp|basicauth|connection-string|privatekey/;
/** These findings are ignored, because their range starts at the name and ends inside the value. */
const misplacedFindings = /AWSSecretAccessKey|authToken|XOauth/i;

let scanners: ReturnType<SecretlintRule["create"]>[] | undefined;
let reported: { kind: string; range: [number, number] }[] = [];

function findBySecretlint(content: string): typeof reported {
  scanners ??= loadScanners();
  reported = [];
  for (const scanner of scanners) scanner.file({ content, filePath: "text", ext: "" });
  return reported;
}

function loadScanners(): ReturnType<SecretlintRule["create"]>[] {
  const rules: SecretlintRule[] = createRequire(import.meta.url)(packagePath("dist", "secret-rules.cjs")).rules;
  return rules
    .filter(({ meta }) => !unusedRules.test(meta.id))
    .map((rule) => {
      const kind = `a token (${rule.meta.id.replace(/.*rule-/, "")})`;
      const report = ({ message, range }: { message: string; range: [number, number] }) => {
        if (!misplacedFindings.test(message)) reported.push({ kind, range });
      };
      return rule.create({ createTranslator: () => (id) => id, report }, {});
    });
}

/** `run` must contain no white space. */
export function findByVendor(run: string): Secret[] {
  const formatMatches = Array.from(run.matchAll(anyFormat))
    .filter(({ groups: { body } = {} }) => body === undefined || isTokenBody(body))
    .map(({ index, 0: { length } }) => ({ kind: "an API key or token", range: [index, index + length] as const }));
  return [...formatMatches, ...(hasRandomPart(run) ? findBySecretlint(run) : [])]
    .filter(({ range }) => !/x{8}/i.test(run.slice(...range)))
    .map(({ kind, range: [start, end] }) => ({
      kind,
      start,
      end: end + (restOfToken.exec(run.slice(end))?.[0].length ?? 0),
    }));
}

/** A pattern may stop before the token ends, so the rest of the token is added. */
const restOfToken = /^[\w-]*(?:=[\w-]+)?/;

/** Tells a token from an identifier with the same prefix, such as `hf_downloadSnapshotFiles`. */
function isTokenBody(body: string): boolean {
  if (isRandom(body)) return /[A-Z\d]|[a-z]{16}/.test(body);
  return /^[\w-]{0,40}[A-Za-z\d]{16}|\d{10}/.test(body) && !/^[a-z]+(?:[A-Z](?:[a-z]+|\d))+$/.test(body);
}

/** Skips secretlint for a bare hash or UUID. Neither is a vendor's token, and chats are full of both. */
function hasRandomPart(run: string): boolean {
  const parts = run.match(/[\w+-]{20,}/g) ?? [];
  return parts.some((part) => !isHex(part) && (isRandom(part) || /[A-Za-z\d]{20}/.test(part)));
}
