import { anyOf, compileRules, either, secretFile, secretVariable, url } from "./patterns.ts";

// These patterns detect capabilities in shell commands and in library calls.

const { raw } = String;

/** Matches what separates the words of a command, which code may give as a list: `["git", "push"]`. */
const gap = raw`[\x20"',[]{1,8}`;
const start = raw`(?<![\w.$-])`;
const end = raw`(?![\w-])`;
const options = raw`(?:(?:-C|-c|--git-dir|--work-tree)${gap}\S{1,100}${gap}|--?[\w=-]{1,30}${gap}){0,3}`;

const program = (names: string) => raw`${start}${anyOf(names)}(?:\.exe)?${end}`;
/** A program whose name is also a word or a variable counts only with an argument. */
const withArgument = (names: string) => raw`${start}${anyOf(names)}["',]{0,2} [^\s=]`;
const subcommand = (names: string, verbs: string) => `${program(names)}${gap}${options}${anyOf(verbs)}${end}`;

const packageManagers = `npm pnpm yarn bun pip3? pipx uv poetry conda mamba micromamba gem bundle cargo go brew apt
  apt-get dnf yum apk winget choco scoop composer`;

/** These rules say what a command does, besides needing a shell. */
export const commandRules = compileRules({
  network: [
    program("curl wget ncat netcat socat telnet scp sftp aria2c Invoke-WebRequest Invoke-RestMethod iwr irm bitsadmin"),
    withArgument("ssh nc ftp ping dig nslookup rclone gh glab aws gcloud gsutil az kubectl"),
    subcommand("git", "clone fetch pull ls-remote"),
    subcommand("docker podman helm", "pull push login"),
    subcommand(packageManagers, "publish"),
    subcommand("twine", "upload"),
    raw`${program("git")}…\bpush\b…(?:${url}|\w@\w)`,
    raw`${program("rsync")}…\w:`,
    raw`${start}(?:https?|xh) (?:GET|POST|PUT|DELETE)\b|/dev/(?:tcp|udp)/|\bNet\.WebClient\b`,
  ],
  secrets: [
    secretFile,
    raw`(?:\$\{?(?:env:)?|%|\b(?:export|set) )${secretVariable}`,
    raw`${program("printenv")}|${start}env\x20?(?:[|>]|$)(?<![/\w]env)`,
    subcommand("gh gcloud", "auth secrets?"),
    subcommand("security", "find-generic-password find-internet-password dump-keychain"),
    subcommand("op vault pass secret-tool", "read kv show lookup"),
    subcommand("aws az", "secretsmanager keyvault"),
    raw`${subcommand("kubectl", "get")} secrets?\b`,
  ],
  "filesystem-write": [
    withArgument("rm rmdir mv cp mkdir touch tee chmod chown ln dd truncate shred unzip rsync del xcopy robocopy"),
    program("Set-Content Add-Content Out-File New-Item Remove-Item Copy-Item Move-Item Rename-Item"),
    raw`${program("sed perl")}… (?:-[a-z]{0,3}i|--in-place)\b`,
    raw`${program("curl")}… (?:-[a-z]{0,5}o|--output|--remote-name)\b(?! (?:/dev/null|-\s))`,
    raw`${program("wget")}(?!…O\x20?-)`,
    raw`${program("tar")} -?[a-z]{0,3}[xc][a-z]{0,4}\b`,
    raw`${program("find")}… -delete\b`,
  ],
  "git-write": [
    subcommand(
      "git",
      `add am apply checkout cherry-pick clean commit filter-branch filter-repo init merge mv pull push rebase reset
       restore revert rm switch update-ref`,
    ),
    raw`${subcommand("git", "stash")}(?!${gap}(?:list|show))`,
    raw`${subcommand("git", "branch tag")}${gap}(?:-[dmcf]\b|--(?:delete|move|force)|[\w$<])`,
    raw`${subcommand("git", "tag")}${gap}-[as]\b`,
    `${subcommand("git", "remote worktree submodule")}${gap}(?:add|remove|rm|set-url|rename|update)`,
    raw`${subcommand("git", "config")}${gap}(?:--(?:global|local|system|add) )?(?:--unset|[\w.]{3,60} [\w"'$<./~!])`,
    `${subcommand("gh glab", "pr mr release repo")}${gap}(?:create|merge|delete)`,
  ],
  install: [
    subcommand(packageManagers, "install add i ci get sync dlx"),
    program("npx bunx uvx Install-Module Install-Package"),
    `${program("pacman")} -S`,
  ],
  browser: [
    program("xdg-open playwright playwright-cli puppeteer chromium google-chrome"),
    `\\b(?:open|start) "?${url}`,
  ],
});

/** These apply only in a shell, since elsewhere `>` is a comparison. The lookbehind skips `<placeholder>`. */
export const redirectionRules = compileRules({
  "filesystem-write": [raw`>(?<=\S\x20?>)(?<![=-]>|<[\w\x20./|-]{1,40}>)\x20?(?!/dev/|nul\b|\$null)["']?[a-z_~$./%]`],
});

/** Programs whose names are not English words, so that prose may name them without backticks. */
export const distinctProgram = anyOf(`curl wget ssh scp rsync sudo bash zsh sh pwsh powershell git gh npm npx pnpm pip3?
  pipx uvx? python3? pytest rm mv cp mkdir chmod chown sed awk grep docker kubectl apt apt-get brew nc printenv`);

export const knownProgram = either(
  distinctProgram,
  anyOf(packageManagers),
  anyOf(`cat ls cd echo find touch tee ln dd tar unzip make node deno ruby perl php java dotnet mvn gradle rg jq eval
    source export env open xdg-open aws gcloud az terraform helm psql mysql sqlite3 ffmpeg pandoc ams crontab kill
    systemctl security iwr irm Invoke-\\w{1,20} \\w{1,10}-(?:Item|Content)`),
);

export const scriptPath = raw`[\w.~$/{}-]{1,100}\.(?:sh|bash|py|[cm]?js|ts|ps1|bat|cmd|rb|pl)\b`;

const imports = (modules: string) =>
  raw`\b(?:import|from|require|use|__import__)[\x20("']{1,4}(?:[\w.]{1,30}, ){0,8}(?:node:)?${anyOf(modules)}(?![\w-])`;
/** Matches a call by the bare name, so `pattern.exec(` does not count as `exec(`. */
const calls = (names: string) => raw`(?<![\w.$])${anyOf(names)}\x20?\(`;
const uses = (names: string) => raw`\b${anyOf(names)}\b`;

/** These rules cover programs. All languages share one table, because their library names rarely clash. */
export const libraryRules = compileRules(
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
  compileRules({ secrets: [raw`\b(?:environ(?:\.get)?|getenv|env(?:\.get|::var)?)[.[({"']{1,2}${secretVariable}`] }),
);
