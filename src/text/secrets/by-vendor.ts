import { createRequire } from "node:module";
import { packagePath } from "../../platform/fs/paths.ts";
import { isHex, isRandom, type Secret } from "./values.ts";

// Tokens in a vendor's own format.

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
const format = new RegExp(String.raw`(?<![A-Za-z\d])(?:${formats.join("|")})`, "g");

/** As much of secretlint's rule interface as its text rules use. Its own runner is asynchronous, and keeps a profile of every call. */
interface Rule {
  readonly meta: { readonly id: string };
  create(
    context: {
      createTranslator(): (id: string) => string;
      report(finding: { message: string; range: [number, number] }): void;
    },
    options: object,
  ): { file(source: { content: string; filePath: string; ext: string }): void };
}

/** Comments would let a text switch the scan off. The others read files, keys or whole URLs, which are found elsewhere. */
const unusedRules = /filter-comments|gcp|basicauth|connection-string|privatekey/;
/** These report a range that starts at the name, and ends inside the value. */
const misplacedFindings = /AWSSecretAccessKey|authToken|XOauth/i;

let scanners: ReturnType<Rule["create"]>[] | undefined;
let reported: { kind: string; range: [number, number] }[] = [];

function findByRuleSet(content: string): typeof reported {
  scanners ??= (createRequire(import.meta.url)(packagePath("dist", "secret-rules.cjs")).rules as Rule[])
    .filter(({ meta }) => !unusedRules.test(meta.id))
    .map((rule) => {
      const kind = `a token (${rule.meta.id.replace(/.*rule-/, "")})`;
      return rule.create(
        {
          createTranslator: () => (id) => id,
          report: ({ message, range }) => void (misplacedFindings.test(message) || reported.push({ kind, range })),
        },
        {},
      );
    });
  reported = [];
  for (const scanner of scanners) scanner.file({ content, filePath: "text", ext: "" });
  return reported;
}

/** `run` has no white space. */
export function findByVendor(run: string): Secret[] {
  const known = Array.from(run.matchAll(format))
    .filter(({ groups: { body } = {} }) => body === undefined || isTokenBody(body))
    .map(({ index, 0: { length } }) => ({ kind: "an API key or token", range: [index, index + length] as const }));
  return [...known, ...(hasRandomPart(run) ? findByRuleSet(run) : [])]
    .filter(({ range }) => !/x{8}/i.test(run.slice(...range)))
    .map(({ kind, range: [start, end] }) => ({
      kind,
      start,
      end: end + (restOfToken.exec(run.slice(end))?.[0].length ?? 0),
    }));
}

/** A format may end before its token does. */
const restOfToken = /^[\w-]*(?:=[\w-]+)?/;

/** Names in code have some of the prefixes too, as in `hf_downloadSnapshotFiles`. */
function isTokenBody(body: string): boolean {
  if (isRandom(body)) return /[A-Z\d]|[a-z]{16}/.test(body);
  return /^[\w-]{0,40}[A-Za-z\d]{16}|\d{10}/.test(body) && !/^[a-z]+(?:[A-Z](?:[a-z]+|\d))+$/.test(body);
}

/** A hash or a UUID alone is in no vendor's format, and a chat is full of both. */
function hasRandomPart(run: string): boolean {
  const parts = run.match(/[\w+-]{20,}/g) ?? [];
  return parts.some((part) => !isHex(part) && (isRandom(part) || /[A-Za-z\d]{20}/.test(part)));
}
