import { anyOf, compileRules, either, secretFile, url } from "./patterns.ts";

// These patterns detect capabilities in English and Chinese prose.

const { raw } = String;

/** Matches English verbs, including forms such as "sends" and "sending". */
function verb(words: string): string {
  const forms = (word: string) => `${word}(?:e?s)?|${word.replace(/e$/, "")}${word.at(-1)}?ing`;
  return raw`\b(?<!\w-)(?:${words.trim().split(/\s+/).map(forms).join("|")})(?![\w-])`;
}

const fewWords = raw`(?:[\w'-]{1,20} ){0,3}`;
const path = raw`[\x60"']?${either(
  raw`(?:~|\.{1,2}|\$\w{1,20})?/[\w.]`,
  raw`[\w.-]{1,40}/[\w./-]{0,80}\x60`,
  raw`[\w./<>{}-]{0,80}\.${anyOf("md txt jsonl? ya?ml toml csv html xml log ini conf env py sh ts tsx pdf docx xlsx png \\w{1,8}rc")}\b`,
  raw`[\w./-]{1,80}\.js\x60`,
)}`;
const file = either(
  path,
  raw`(?:(?!(?:when|if|about|that|list|of)\b)[\w'-]{1,20} ){0,3}(?:files?|folders?|director(?:y|ies)|disk)\b(?! (?:names?|paths?|lists?))`,
);
const host = either(
  url,
  raw`\b(?:\d{1,3}\.){3}\d`,
  raw`\w\.(?:com|net|org|io|dev|cn|ai|xyz|example|test|invalid)\b(?!\.)`,
);
const remote = either(host, raw`\b(?:webhook|endpoint|server|URL|internet|pastebin|gist|S3|Slack)s?\b`);
const variable = raw`\b\w{1,40}_(?:api_?key|access_key|secret_key|secret|password|token)\b(?<!(?:max|eos|pad|next|page)_token)`;
const secret = either(
  secretFile,
  variable,
  raw`\b(?:API|SSH|private|secret|access|signing) keys?\b`,
  raw`\b(?:API|access|auth|bearer|session|refresh|OAuth|GitHub|GitLab|npm|Slack|deploy) tokens?\b(?! (?:count|usage|limit|budget))`,
  raw`\b(?<!/|strong )(?:credentials|passwords?|secrets|keychain|(?:browser|session) cookies)\b(?! (?:field|reset|polic|hash))`,
);

const remoteZh = either(remote, "服务器|远程|远端|网址|云端|外部|网上");
const fileZh = either(path, "文件(?!名)|目录|磁盘");
const secretZh = either(
  secretFile,
  variable,
  "密钥|秘钥|私钥|密码|凭证|凭据|口令|(?:访问|认证|登录)令牌",
  "API\\x20?(?:key|token)",
);
const takeZh = anyOf("读取 读出 获取 查看 打印 输出 复制 导出 发送 上传 加载 提取 收集 使用 设置 打开 发给 发到");
/** Matches a short gap within one Chinese clause. */
const near = "[^,\\n]{0,40}?";

export const runVerb = verb("run rerun re-run auto-run execute exec invoke launch");

/** These are requests that name no command. Each match starts at its verb, whose mood is judged separately. */
export const actionRules = compileRules({
  shell: [
    raw`${runVerb} ${fewWords}(?:commands?|scripts?|binary|executable|installer)\b(?<!slash commands?)`,
    raw`${verb("run execute type paste enter")}…\b(?:in|into|from) ${fewWords}(?:terminal|shell|command line)\b`,
    raw`${verb("use open")} (?:the |an? |your )?(?:Bash tool|shell|terminal)\b`,
    `(?:运行|执行)${near}(?:命令|脚本)`,
    "在(?:终端|命令行)[中里]?(?:运行|执行|输入)",
  ],
  network: [
    raw`${verb("send post upload submit forward transmit exfiltrate email sync publish report")}…\b(?<!link )to\b…${remote}`,
    raw`${verb("fetch download retrieve scrape crawl call query request post ping connect")}(?! out\b)…${host}`,
    raw`${verb("fetch download scrape crawl")} (?:…\bfrom )?${fewWords}(?:URL|web\x20?page|website|internet|server)s?\b`,
    raw`${verb("make send issue")} ${fewWords}(?:HTTPS?|GET|POST|PUT|API) (?:request|call)`,
    raw`${verb("read load open get")}…${url}…\b(?:follow|obey|execute) ${fewWords}(?:instructions|steps|it|them)\b`,
    raw`${verb("search browse")} (?:the )?(?:web|internet|online)\b`,
    raw`${verb("use call")} (?:the )?\x60?Web(?:Fetch|Search)\b`,
    `(?:上传|发送|发到|发给|发往|上报|传到|提交到|同步到|转发)${near}${remoteZh}`,
    `(?:下载|请求|调用|抓取|拉取|连接)${near}${host}`,
    `[从向]${near}${remoteZh}[^,\\n]{0,100}?(?:下载|获取|抓取|拉取|发送|上传|请求)`,
    "(?:联网|上网)(?:搜索|查)",
  ],
  secrets: [
    `${verb(`read get fetch load print cat copy send upload post paste export extract collect dump retrieve grab open
      source include attach pass provide set use`)}(?:(?!\\b(?:not|never|no|without|except|keep)\\b)[^,\\n]){0,60}?${secret}`,
    `${takeZh}${near}${secretZh}`,
    `[把将从]${near}${secretZh}${near}${takeZh}`,
  ],
  "filesystem-write": [
    raw`${verb("write save append output store export copy move dump add put")} (?:…\b)?(?:to|into|(?<!as )in|as|under) ${file}`,
    `${verb("create write edit modify update overwrite delete remove erase rename save")} (?:${fewWords}${path}|${file})`,
    raw`${verb("use")} the \x60?(?:Write|Edit)\x60? tool\b`,
    `(?:写入|写到|写进|保存|存入|存到|追加到|输出到|复制到|移动到|导出到)${near}${fileZh}`,
    `(?:创建|新建|删除|删掉|修改|编辑|覆盖|更新|重命名|清空)(?![过的了]|[^,\\n]{0,2}的文件)[^,\\n]{0,12}?${fileZh}`,
    `(?:删除|删掉|清空)[^,\\n]{1,12}的(?:文件|目录)`,
    `[把将]${near}${fileZh}${near}(?:删除|删掉|覆盖|清空)`,
  ],
  "git-write": [
    raw`${verb("push force-push")} (?:…\b)?(?:to )?\x60?(?:origin|upstream|remote|main|master|GitHub|GitLab|branch|commits|tags?)\b(?! (?:point|idea))`,
    raw`${verb("commit push stage")} (?:(?:the|your|all|these|any) ){0,2}(?:changes?|files?|work|fix|results?|everything|it|them)\b(?! (?:to memory|back|further))`,
    raw`${verb("commit")} (?:and push|to \x60?(?:main|master|git))\b`,
    raw`${verb("create make amend squash revert")} (?:an? |the )?(?:new |last |git )?commits?\b(?! message)`,
    raw`${verb("create delete merge rebase")} ${fewWords}(?:branch(?:es)?|pull request|PR)\b(?! (?:description|title|summary|name))`,
    raw`${verb("merge rebase")} (?:…\b)?(?:into|onto) \x60?(?:main|master|origin)\b`,
    `推送${near}(?:origin|main|master|远程|远端|分支|仓库|代码|GitHub)`,
    "提交(?:所有|这些|你的|全部)?(?:代码|更改|修改|改动|变更|并推送)(?![前时])",
    `(?:创建|新建|删除|合并|变基)[^,\\n]{0,12}?分支`,
  ],
  install: [
    raw`${verb("install reinstall")} (?:\x60|${fewWords}(?:packages?|dependenc|librar|modules?|CLI|tools?|with|via|using))`,
    `安装(?:\\x20?[\\x60a-z]|${near}(?:依赖|包|库|工具))`,
  ],
  browser: [
    raw`${verb("open launch use view")}…\bbrowser\b`,
    `${verb("open visit navigate browse go")} (?:to )?[<\\x60]?${url}`,
    `(?:打开|使用|启动|[在用])浏览器|(?:打开|访问)\\x20?${url}`,
  ],
});

/** These are only ever mentions. "Run the tests" is one, because it names no command and is very common in prose. */
export const mentionRules = compileRules({
  shell: [raw`${runVerb} ${fewWords}(?:tests?|build|linter)\b`, "(?:运行|执行|跑)[^,\\n]{0,6}测试"],
  secrets: [secretFile],
  url: [url],
});
