import {
  isCodeWord,
  isPlaceholder,
  isRandom,
  looksLikePassword,
  readValueAt,
  type Secret,
  splitIdentifier,
} from "./values.ts";

// Finds secrets by their position in a command, an HTTP header, a URL or a table.

/** Skips a command's other arguments. */
const otherArguments = String.raw`(?: [^\n|;]{0,200}?)?`;
/** Each pattern ends where the secret starts. */
const commands = [
  `(?:mysql(?:dump|admin|sh)?|mariadb(?:-dump)?|7z)${otherArguments} -p(?! )`,
  `(?:sshpass|(?:docker|podman|az|oc|cf|registry) login|mongo(?:sh|dump|restore|export|import)?)${otherArguments} -p ?`,
  `(?:sqlcmd|bcp|zip|mosquitto_[ps]ub|ipmitool)${otherArguments} -P ?`,
  `redis-cli${otherArguments} (?:-a|AUTH|auth) |ldap[a-z]{3,6}${otherArguments} -w |openssl${otherArguments} (?:-k |pass:)`,
  String.raw`(?:curl|wget|http)${otherArguments} (?:-[a-zA-Z]{0,3}u ?|-a |--user[ =]|--auth[ =])["']?[\w.@+$/{}-]{0,60}:`,
  `(?:secrets? (?:set|put|create)|(?:put|create|update)-(?:secret(?:-value)?|parameter))${otherArguments} (?:-b|--body|--value|--secret-string)[ =]`,
  String.raw`u(?<= -u) \S{1,60} -p (?![\d.:]{1,40}(?:/(?:tcp|udp))?(?:\s|$))|smbclient${otherArguments} -U ?[\w.-]{1,60}%|sqlplus \w{1,60}/`,
  String.raw`htpasswd -\w{0,4}b\w{0,4} \S{1,100} \S{1,60} |rabbitmqctl (?:add_user|change_password) \S{1,60} `,
  String.raw`IDENTIFIED (?:WITH \w{1,40} )?BY |identified by (?=')|ConvertTo-SecureString (?:-String )?`,
  String.raw`(?:auth ?= ?|BasicAuth|\.login|NetworkCredential|\.authenticate)\(["'][^"'\n]{1,60}["'], ?(?=["'])|(?:root|sa|postgres)(?<=, ?"\w{2,8})", ?(?="[^"\n]{0,40}\d[^"\n]{0,40}"\))`,
  String.raw`(?:echo|printf)(?: -n| ['"]?%s['"]?)? (?=[^\n|]{6,300}\| ?[^\n|]{0,120}?(?:-stdin|--with-token|secrets? (?:set|put|create)|env add|chpasswd|sudo -S))`,
];
const command = new RegExp(String.raw`\b(?:${commands.join("|")})`, "g");

function findInCommands(text: string): Secret[] {
  return Array.from(text.matchAll(command)).flatMap(({ index, 0: { length } }) => {
    const { start, text: value } = readValueAt(text, index + length);
    const isPassword = looksLikePassword(value) || /\d/.test(value) || !splitIdentifier(value).some(isCodeWord);
    if (value.length < 6 || !isPassword || isPlaceholder(value) || value.startsWith("-")) return [];
    return { kind: "a password in a command", start, end: start + value.length };
  });
}

const header =
  /(?<scheme>Basic|Bearer|uthorization\\?["']?[:=] ?\\?["']?(?:token|bearer|basic|bot|key|api-?key|ssws)) (?<value>[\w+/.~|:-]{8,}={0,2})|(?:Cookie\\?["']?: ?|--cookie |curl [^\n]{0,200}?-b )\\?["']?(?<cookies>[\w.-]{1,60}=[^\n"'`]{1,8000})/gi;

function findInHeaders(text: string): Secret[] {
  return Array.from(text.matchAll(header)).flatMap(({ index, 0: matchText, groups }) => {
    const { scheme = "", value: rawValue = "", cookies } = groups ?? {};
    if (cookies) return findInCookies(cookies, index + matchText.length - cookies.length);
    const start = index + matchText.length - rawValue.length;
    const value = rawValue.slice(0, rawValue.search(/[.:|]{0,9}$/));
    const isNamed = /uthorization/i.test(text.slice(Math.max(0, index - 20), index) + scheme);
    const isSecret = /basic$/i.test(scheme)
      ? /^[\w.@+-]*:[ -~]*$/.test(Buffer.from(value, "base64").toString("latin1"))
      : (looksLikePassword(value) || value.length >= 32 || (isNamed && /\d/.test(value))) &&
        (value.length >= 16 || isNamed);
    return isSecret && !isPlaceholder(value)
      ? { kind: "an authorization header", start, end: start + value.length }
      : [];
  });
}

function findInCookies(cookies: string, from: number): Secret[] {
  return Array.from(cookies.matchAll(/(?<=^|; ?)([\w.-]{1,60})=([^\s;\\]{8,})/g)).flatMap(
    ({ index, 1: name = "", 2: value = "" }) => {
      const isSecret = /sess|sid|auth|token/i.test(name)
        ? looksLikePassword(value)
        : value.length >= 16 && isRandom(value);
      const start = from + index + name.length + 1;
      return isSecret && !isPlaceholder(value) ? { kind: "a cookie", start, end: start + value.length } : [];
    },
  );
}

/**
 * A password may contain `/` or `@`, so it runs to the last `@` before a host. `http://host:8080/@scope` has no
 * password.
 */
const userInfo =
  /:\/\/(?:(?<user>[\w.%+@-]{0,100}):(?!(?<=(?:https?|wss?):\/\/[^/]{0,101})\d{1,5}[/?#]|\d{1,5}[,)\]]|\$\{?\w*port)(?<value>[^\s"'`]{3,200}?)(?=@[\w[$<{][^\s@/"'`]{0,200}(?:[\s/"'`]|$))|(?<token>[\w-]{20,200})(?=@\w))/gi;
const goAddress = /(?<=(?<![\w.-])(?<user>[\w.-]{1,40}):(?<value>[^\s"'`:]{3,200}))@tcp\(/g;

function findInUrls(text: string): Secret[] {
  const matches = [...text.matchAll(userInfo), ...(text.includes("@tcp(") ? text.matchAll(goAddress) : [])];
  return matches.flatMap(({ index, 0: matchText, groups }) => {
    const { user, token, value = token ?? "" } = groups ?? {};
    const end = matchText.startsWith("@") ? index : index + matchText.length;
    const isSecret = token
      ? isRandom(token)
      : value !== user && !/^(?:pass(?:word|wd)?|pwd|secret|token)$/i.test(value);
    return isSecret && !isPlaceholder(value) ? { kind: "a password in a URL", start: end - value.length, end } : [];
  });
}

const judgePassword = (start: number, value: string): Secret[] =>
  looksLikePassword(value) && !isPlaceholder(value) ? [{ kind: "a password", start, end: start + value.length }] : [];

/** Matches a line of `.pgpass`, or a login that is written as `user / password`. */
const afterUser =
  /(?:\w:\d{4,5}:[\w*-]{1,60}:[\w.-]{1,60}:|(?:\blog ?in|\bsign ?in|\bcredentials?|\bcreds|账号|登录)[^\n/]{0,40}[\w.@-] \/ )([!-~]{6,200})/gi;

function findAfterUsers(text: string): Secret[] {
  return Array.from(text.matchAll(afterUser)).flatMap(({ index, 0: { length }, 1: value = "" }) =>
    judgePassword(index + length - value.length, value),
  );
}

/** `API` and `login` usually name an address or a user, but neither of those is a long hexadecimal number. */
const hexKey = /(?:_API|[._]login)=["']?([\da-f]{32,64})\b/gi;

function findHexKeys(text: string): Secret[] {
  return Array.from(text.matchAll(hexKey)).flatMap(({ index, 0: { length }, 1: value = "" }) =>
    isPlaceholder(value) ? [] : { kind: "a key", start: index + length - value.length, end: index + length },
  );
}

const passwordHeading = /^\W*(?:pass(?:word|wd)?|pwd|secret|token|api[ _-]?key|密码|密钥)\W*$/i;

/** Finds the cells in a Markdown table's password column. */
function findInTables(text: string): Secret[] {
  let column = -1;
  let end = 0;
  return Array.from(text.matchAll(/^ *\|.*/gm)).flatMap(({ index, 0: row }) => {
    const cells = Array.from(row.matchAll(/(?<=\|)[^|]*/g));
    const isHeading = index !== end + 1 || index === 0;
    end = index + row.length;
    if (isHeading) column = cells.findIndex(([cell]) => passwordHeading.test(cell.trim()));
    const cell = isHeading ? undefined : cells[column];
    const [, before = "", value] = /^([ `]*)([^\s`]{6,200})[ `]*$/.exec(cell?.[0] ?? "") ?? [];
    return cell && value ? judgePassword(index + cell.index + before.length, value) : [];
  });
}

/** A cheap test guards each pattern, because compiling the patterns would be most of the cost of screening a query. */
export function findByContext(text: string): Secret[] {
  return [
    ...(/ -|\(["']|", ?"|[|]|IED |ied by|SecureS|sqlplus|mqctl|redis-cli/.test(text) ? findInCommands(text) : []),
    ...(/basic |bearer |uthorization|cookie| -b /i.test(text) ? findInHeaders(text) : []),
    ...(text.includes("@") ? findInUrls(text) : []),
    ...(/(?:api|login)=/i.test(text) ? findHexKeys(text) : []),
    ...(/:\d{4,5}:| \/ /.test(text) ? findAfterUsers(text) : []),
    ...(/\|[ *`]*(?:pass|pwd|secret|token|api|密)/i.test(text) ? findInTables(text) : []),
  ];
}
