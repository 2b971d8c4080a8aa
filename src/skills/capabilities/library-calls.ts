import { anyOf, rulesFrom } from "./rules.ts";
import { secretFile, secretVariable } from "./signs.ts";

const { raw } = String;

const imports = (modules: string) =>
  raw`\b(?:import|from|require|use|__import__)[\x20("']{1,4}(?:[\w.]{1,30}, ){0,8}(?:node:)?${anyOf(modules)}(?![\w-])`;
/** A function that is called by its own name: `pattern.exec(` is not `exec(`. */
const calls = (names: string) => raw`(?<![\w.$])${anyOf(names)}\x20?\(`;
const uses = (names: string) => raw`\b${anyOf(names)}\b`;

/** What code in a programming language does. The languages share one table, as their names rarely clash. */
export const libraryRules = rulesFrom(
  {
    shell: [
      imports("subprocess pty pexpect child_process execa shelljs zx open3 os/exec"),
      raw`\bsubprocess\.\w|\bos\.(?:system|popen|exec[lv]|spawn[lv]|startfile)`,
      uses(raw`execSync execFileSync execFile spawnSync Bun\.spawn Deno\.Command Deno\.run create_subprocess_\w{4,5}`),
      uses(raw`exec\.Command Command::new ProcessBuilder Process\.Start Open3 IO\.popen shell_exec passthru proc_open`),
      calls("system popen exec eval spawn"),
      raw`^\x20{0,40}(?:system|exec) ["']|%x[({[]|\bdo shell script\b|\bgetRuntime\(\)\.exec\b`,
    ],
    network: [
      imports(raw`requests httpx aiohttp urllib3 urllib\.request http\.client socket smtplib ftplib paramiko websockets?
        boto3 openai anthropic @anthropic-ai/sdk axios got undici node-fetch ws https? net dgram open-uri LWP`),
      raw`\b(?:requests|httpx|axios|https?)\.(?:[gG]et|[pP]ost|put|patch|delete|request|Session|Client|NewRequest)\b`,
      uses("urlopen urlretrieve XMLHttpRequest sendBeacon HttpClient Net::HTTP reqwest curl_init net/http"),
      raw`\b(?:window|globalThis)\.fetch\b|\bsocket\.(?:socket|create_connection)\b`,
      calls("fetch axios WebSocket"),
    ],
    secrets: [
      secretFile,
      imports("dotenv keyring keytar getpass netrc"),
      raw`\b(?:dumps|stringify|dict|str|print|log)\((?:os\.environ|process\.env)\)`,
    ],
    "filesystem-write": [
      raw`\bf?open\((?:…,\x20?)?(?:mode\x20?=\x20?)?["'](?:[wax][bt+]{0,2}|rb?\+|>>?)["']`,
      raw`\.(?:write_text|write_bytes|mkdir|unlink|rmdir|touch|to_csv|to_excel|savefig|extractall|save)\(`,
      raw`\bos\.(?:remove|removedirs|rename|replace|makedirs|chmod|symlink|Create|Remove|RemoveAll|MkdirAll|WriteFile)\b`,
      raw`\bshutil\.(?:copy|move|rmtree)|\bFileUtils\.|\bFile\.(?:write|delete|WriteAll)|\bfs::(?:write|remove)`,
      raw`\b(?:writeFile|appendFile|copyFile|rm|rmdir|mkdir|unlink|rename|cp|chmod|symlink)Sync\b`,
      uses(raw`writeFile appendFile copyFile writeTextFile createWriteStream Bun\.write file_put_contents`),
      raw`\b(?:fs|fsp|promises)\.(?:rm|rename|cp)\(`,
      calls("rm mkdir unlink"),
    ],
    "git-write": [raw`\b(?:git|repo|index|origin|remote)(?:\(\))?\.(?:commit|push|merge|rebase|checkout)\(`],
    browser: [imports("webbrowser playwright @playwright/test puppeteer selenium"), raw`\bwebbrowser\.open`],
  },
  "",
).concat(
  rulesFrom({ secrets: [raw`\b(?:environ(?:\.get)?|getenv|env(?:\.get|::var)?)[.[({"']{1,2}${secretVariable}`] }),
);
