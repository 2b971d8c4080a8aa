// Made-up secrets in the contexts where people paste them. The values come from a seed, so that no scanner mistakes
// this file for a leak.

const lower = "abcdefghijklmnopqrstuvwxyz";
const digits = "0123456789";
const upper = lower.toUpperCase();
const words = "tiger mountain blue river copper maple winter falcon orange pebble harbor violet canyon lantern".split(
  " ",
);

function createGenerators(seed: number) {
  let state = seed;
  const below = (limit: number) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const of = (alphabet: string) => (length: number) =>
    Array.from({ length }, () => alphabet[below(alphabet.length)]).join("");
  const alnum = of(lower + upper + digits);
  const hex = of(`${digits}abcdef`);
  const number = of(digits);
  const word = () => words[below(words.length)];
  const capital = () => word().replace(/./, (first) => first.toUpperCase());
  return {
    ...{ alnum, hex, number, word, capital },
    small: of(lower + digits),
    caps: of(upper + digits),
    base64: of(`${lower + upper + digits}+/`),
    urlSafe: of(`${lower + upper + digits}-_`),
    uuid: () => [8, 4, 4, 4, 12].map(hex).join("-"),
    chosen: () => `${capital()}${of("@#!_")(1)}${number(4)}`,
    /** A generated password that has `sign` in its middle. */
    around: (sign: string) => `${alnum(6)}${number(1)}${sign}${alnum(7)}`,
  };
}

export interface Planted {
  readonly text: string;
  readonly secret: string;
}

/** `§` marks the place of the secret. */
const plant = ([setting, secret]: string[]): Planted => ({ text: setting.replace("§", () => secret), secret });

/** The settings that the rules were written against. */
export function plantedSecrets(seed: number): Planted[] {
  const { alnum, hex, number, word, capital, small, caps, base64, urlSafe, uuid, chosen, around } =
    createGenerators(seed);
  const phrase = () => [word(), word(), word(), word()].join(" ");
  const bareKeys = [
    ...[`gsk_${alnum(52)}`, `xai-${alnum(80)}`, `sb_secret_${urlSafe(22)}_${alnum(8)}`, `pplx-${alnum(48)}`],
    ...[`pplx-${hex(48)}`, `r8_${alnum(37)}`, `nvapi-${urlSafe(64)}`, `tvly-dev-${alnum(32)}`, `sbp_${hex(40)}`],
    ...[`pcsk_${alnum(6)}_${alnum(62)}`, `lsv2_pt_${hex(32)}_${hex(10)}`, `tgp_v1_${urlSafe(43)}`, `ams_${hex(48)}`],
    ...[`re_${alnum(8)}_${alnum(24)}`, `phx_${alnum(47)}`, `dp.st.prd.${alnum(43)}`, `pscale_tkn_${urlSafe(43)}`],
    ...[`PMAK-${hex(24)}-${hex(34)}`, `ntn_${number(11)}${alnum(35)}`, `glsa_${alnum(32)}_${hex(8)}`],
    ...[`dapi${hex(32)}`, `figd_${urlSafe(40)}`, `tskey-auth-${alnum(12)}-${alnum(32)}`, `dop_v1_${hex(64)}`],
    ...[`sk-ant-api03-${urlSafe(93)}AA`, `sk-or-v1-${hex(64)}`, `SG.${urlSafe(22)}.${urlSafe(43)}`],
    ...[`ya29.${urlSafe(120)}`, `pypi-${urlSafe(90)}`, `dckr_pat_${urlSafe(27)}`, `csk-${small(48)}`],
    ...[`ATATT3x${urlSafe(170)}=${caps(8)}`, `rubygems_${hex(48)}`, `xkeysib-${hex(64)}-${alnum(16)}`],
  ];
  return [
    ...bareKeys.map((key, at) => [["Try § and tell me", "§", "换成§再试", "It fails with `§`."][at % 4], key]),
    ...["$", ";", "(", ",", ")", "'", "&", "#", "<", "{", "|", "\\"].flatMap((sign) => [
      ["DB_PASSWORD=§", around(sign)],
      ['{"password": "§", "port": 5432}', around(sign)],
      ["db:\n  password: §\n  port: 5432", around(sign)],
    ]),
    ["API_KEY_PROD=§", alnum(32)],
    ["DB_PASSWORD_STAGING=§", alnum(16)],
    ["ADMIN_PW=§", alnum(12)],
    ["export STRIPE_KEY_2='§'", alnum(32)],
    ["SMTP_PASS=§", word() + word()],
    ["PGPASSWORD=§ psql -h db -U app", chosen()],
    ["DB_PASSWORD=§", `$${alnum(5)}7@${alnum(6)}`],
    ["DB_PASSWORD=§\nDB_PORT=5432", phrase()],
    ['password = "§"', phrase()],
    ["password: §", `${chosen()} ${word()} ${number(2)}`],
    ["AWS_SECRET_ACCESS_KEY=§", `/${base64(39)}`],
    ["aws_secret_access_key = §", base64(40)],
    ["aws configure set aws_secret_access_key §", base64(40)],
    ["postgres://app:§@db.internal:5432/shop", around("/")],
    ["mongodb+srv://app:§@cluster0.example.net/?w=majority", around("@")],
    ["redis://:§@cache:6379/0", around("#")],
    ["https://§@o12.ingest.example.io/45", hex(32)],
    ["app:§@tcp(db:3306)/shop", chosen()],
    ["Server=db;User Id=sa;Password=§;Encrypt=true", chosen()],
    ["jdbc:mysql://db/shop?user=app&password=§&useSSL=true", chosen()],
    ["password: §", capital() + capital() + capital()],
    ["api_key: >-\n  §\nregion: eu", alnum(40)],
    ["client_secret: |\n    §", hex(40)],
    ["password:\n  §", chosen()],
    ['{"auths":{"registry.example.com":{"auth":"§"}}}', btoa(`${word()}:${alnum(14)}`)],
    ["Cookie: session=§; theme=dark", alnum(32)],
    ["curl -H 'Cookie: lang=en; _app=§' localhost", urlSafe(44)],
    ["Set-Cookie: connect.sid=§; Path=/; HttpOnly", `s%3A${urlSafe(32)}.${alnum(27)}`],
    ["gh secret set DEPLOY --body §", alnum(24)],
    ['gh secret set K --repo a/b -b "§"', chosen()],
    ["echo '§' | docker login -u ana --password-stdin", chosen()],
    ["kubectl create secret generic db --from-literal=password=§", chosen()],
    ["aws ssm put-parameter --name /app/db --type SecureString --value §", alnum(20)],
    ["curl -H 'X-Api-Key: §' localhost", uuid()],
    ["curl -H 'PRIVATE-TOKEN: §' localhost", alnum(20)],
    ["curl -H 'Authorization: Bearer §' localhost", `${number(2)}|${alnum(40)}`],
    ["openssl pkcs12 -in a.p12 -passin pass:§", chosen()],
    ["keytool -list -keystore a.jks -storepass §", chosen()],
    ["sqlcmd -S db -U sa -P '§'", chosen()],
    ["htpasswd -bc .htpasswd ana §", chosen()],
    ["requirepass §", alnum(20)],
    ["ENV NPM_TOKEN §", uuid()],
    ["//registry.example.com/:_authToken=§", uuid()],
    ["use this api key §", alnum(32)],
    ["use this api key § for the staging box", hex(32)],
    ["Here is the token for the staging cluster:\n\n§", hex(40)],
    ["here's my key, don't commit it: §", alnum(39)],
    ["§ is the new API key", hex(32)],
    ["log in as admin with password §", chosen()],
    ["the wifi password is §.", capital() + capital() + capital()],
    ['The passphrase is "§"', phrase()],
    ["credentials: admin / §", chosen()],
    ['const apiKey: string = "§";', alnum(28)],
    ['secret := "§"', base64(32)],
    ['os.getenv("DB_PASSWORD", "§")', chosen()],
    ["const secret = process.env.JWT_SECRET || '§';", alnum(24)],
    ['requests.get(url, auth=("ana", "§"))', chosen()],
    ["SECRET_KEY = '§'", `django-insecure-${small(12)}#(${small(14)}$*${small(12)}`],
    ['<add key="ApiKey" value="§" />', hex(32)],
    ['{"name": "DB_PASSWORD", "value": "§"}', chosen()],
    ["spring.datasource.password=§", chosen()],
    ["APP_KEY=§", `base64:${base64(43)}=`],
    ["PrivateKey = §", `${base64(43)}=`],
    ["https://example.invalid/cb?access_token=§&state=1", urlSafe(40)],
    ["数据库密码：§，别提交", chosen()],
    ["密钥：§", hex(32)],
    ["测试环境的密码是§", capital() + capital() + capital()],
    ["账号密码：admin/§", chosen()],
    ["用这个密钥 § 调一下接口", alnum(32)],
    ["password：§", chosen()],
    ["我的key是§", hex(32)],
    ["密碼為「§」", around(";")],
    ["令牌如下：\n§", alnum(36)],
  ].map(plant);
}

/** Settings that were written after the rules. */
export function furtherSecrets(seed: number): Planted[] {
  const { alnum, hex, number, word, capital, small, caps, base64, urlSafe, uuid, chosen, around } =
    createGenerators(seed);
  return [
    ["it keeps saying 401 with §", `fw_${alnum(24)}`],
    ["I pasted § into the dashboard", `rnd_${alnum(28)}`],
    ["deploy with §", `nfp_${alnum(36)}`],
    ["sentry-cli needs §", `sntrys_eyJ${base64(110)}_${base64(43)}`],
    ["client = Firecrawl('§')", `fc-${hex(32)}`],
    ["try §", `jina_${hex(32)}${urlSafe(28)}`],
    ["pulumi login worked with §", `pul-${hex(40)}`],
    ["square gave me §", `sq0atp-${urlSafe(22)}`],
    ["airtable: §", `pat${alnum(14)}.${hex(64)}`],
    ["new relic §", `NRAK-${caps(27)}`],
    ["mailgun §", `key-${hex(32)}`],
    ["FlyV1 §", `fm2_${base64(120)}`],
    ["buildkite agent: §", `bkua_${hex(40)}`],
    ["the bot logs in with client.login('§')", `MT${alnum(22)}.${alnum(6)}.${urlSafe(38)}`],
    ["DD_API_KEY=§ DD_SITE=datadoghq.eu ./agent", hex(32)],
    ["    - MYSQL_ROOT_PASSWORD=§", word() + number(3)],
    ["      RABBITMQ_DEFAULT_PASS: §", around("%")],
    ['$env:OPENAI_API_KEY = "§"', alnum(48)],
    ["set DB_PASS=§", chosen()],
    ["set -x GITEA_TOKEN §", hex(40)],
    ["docker run -e 'SA_PASSWORD=§' -p 1433:1433 mssql", around("!")],
    ["helm install db bitnami/postgresql --set auth.postgresPassword=§,auth.database=shop", alnum(14)],
    ['terraform apply -var="db_password=§"', around("*")],
    ['variable "db_password" {\n  default = "§"\n}', chosen()],
    ["ansible_become_pass: §", chosen()],
    ["vault kv put secret/app api_key=§", alnum(24)],
    ["vault login §", `s.${alnum(24)}`],
    ["fly secrets set SESSION_SECRET=§", hex(64)],
    ["heroku config:set SECRET_KEY_BASE=§", hex(128)],
    ["npm config set //npm.example.com/:_auth §", btoa(`${word()}:${alnum(16)}`)],
    ["twine upload -u ana -p § dist/*", chosen()],
    ["az login --service-principal -u app -p § --tenant shop", `${alnum(3)}8Q~${urlSafe(34)}`],
    ["kubeadm join 10.0.0.1:6443 --token §", `${small(6)}.${small(16)}`],
    ["ngrok config add-authtoken §", `${alnum(27)}_${alnum(21)}`],
    ["smbclient //files/share -U ana%§", chosen()],
    ["sqlplus scott/§@orcl", capital() + number(4)],
    ["ALTER ROLE app WITH ENCRYPTED PASSWORD '§';", around("^")],
    ["db.internal:5432:shop:app:§", alnum(16)],
    ["data:\n  tls-password: §\n  username: YWRtaW4=", btoa(chosen())],
    ["    client-key-data: §", base64(200)],
    ['network={\n  ssid="office"\n  psk="§"\n}', word() + word() + number(2)],
    ["'password' => '§',", around("?")],
    ['private static final String SECRET = "§";', alnum(32)],
    ['#define WIFI_PASSWORD "§"', word() + number(4)],
    ['let token = String::from("§");', alnum(40)],
    ['props.put("mail.smtp.password", "§");', chosen()],
    ['DriverManager.getConnection(url, "root", "§");', chosen()],
    ['.setPassword("§")', chosen()],
    ["jwt.sign(payload, '§')", alnum(32)],
    ['headers = {"Ocp-Apim-Subscription-Key": "§"}', hex(32)],
    ["<ClientSecret>§</ClientSecret>", base64(32)],
    ["<key>APIToken</key>\n<string>§</string>", alnum(32)],
    ["GET /data/2.5/weather?q=Oslo&appid=§", hex(32)],
    ["https://api.example.com/v1/geo?apikey=§&q=1", uuid()],
    ["git clone https://oauth2:§@git.example.com/a/b.git", urlSafe(20)],
    ["amqps://app:§@mq.example.com/vhost", around("?")],
    ["Error: Incorrect API key provided: §. Check your account.", alnum(40)],
    ["user: ana\npass: §", chosen()],
    ["| staging | admin | § |\n\nThose are the passwords.", chosen()],
    ["ssh root@box, pw §", chosen()],
    ["I changed the root password to § yesterday", word() + capital() + number(2)],
    ["The client secret they sent over by mail is §", urlSafe(32)],
    ["my cloudflare token's §", urlSafe(40)],
    ["Access Key ID / Secret: ana / §", base64(40)],
    ["app password (gmail): §", [0, 1, 2, 3].map(() => small(4).replace(/\d/g, "q")).join(" ")],
    ["服务器 root 密码§，端口 22", chosen()],
    ["AppSecret：§", hex(32)],
    ["用户名 admin，密码 §", word() + number(3)],
    ["高德地图的 key 我放这里了：§", hex(32)],
    ["数据库口令已经改成 § 了", around("$")],
    ["智谱的密钥是 §", `${hex(32)}.${alnum(16)}`],
    ["钉钉机器人加签 §", `SEC${hex(64)}`],
  ].map(plant);
}

/** Tokens that only their vendor's format gives away. */
export function vendorTokens(seed: number): string[] {
  const { alnum, hex, number, small, caps, base64, urlSafe, uuid } = createGenerators(seed);
  return [
    ...[`glptt-${hex(40)}`, `glrt-${urlSafe(20)}`, `GR1348941${urlSafe(20)}`, `glpat-${urlSafe(34)}.01.1${small(8)}`],
    ...[`sntryu_${hex(64)}`, `sntrys_${base64(90)}==_${base64(43)}`, `sq0atp-${alnum(22)}`, `EAAA${urlSafe(60)}`],
    ...[`CLOJARS_${small(60)}`, `EZAK${small(54)}`, `FLWSECK_TEST-${hex(32)}-X`, `shippo_live_${hex(40)}`],
    ...[`AKCp${alnum(69)}`, `sha256~${urlSafe(43)}`, `SK${hex(32)}`, `${alnum(3)}8Q~${urlSafe(34)}`, `${hex(32)}-us14`],
    ...[`${alnum(14)}.atlasv1.${urlSafe(67)}`, `ABSK${base64(120)}=`, `API-${caps(26)}`, `pat${alnum(14)}.${hex(64)}`],
    ...[
      `1//0${urlSafe(98)}`,
      `pat-na1-${uuid()}`,
      `M${alnum(25)}.${urlSafe(6)}.7${urlSafe(37)}`,
      `${hex(32)}.Q${alnum(15)}`,
    ],
    ...[`A3-${[6, 11, 5, 5, 5].map(caps).join("-")}`, `${number(10)}:AA${urlSafe(33)}`, `s.4${alnum(23)}`],
  ];
}

/** Whether six characters in a row of the secret are left. A vendor's prefix may be. */
export function leaks({ text, secret }: Planted, redact: (text: string) => string): boolean {
  const left = redact(text);
  const setting = text.replace(secret, "");
  const own = secret.replace(/^(?:[a-z\d]{1,8}[_.:-]){1,3}(?=.{20})/, "");
  const pieces = Array.from({ length: own.length - 5 }, (_, at) => own.slice(at, at + 6));
  return pieces.some((piece) => left.includes(piece) && !setting.includes(piece));
}

/** Code and prose that look like secrets, but are not. */
export function lookAlikes(seed: number): string[] {
  const { alnum, hex, base64, uuid } = createGenerators(seed);
  return [
    "connect(password=db_pass_value)",
    '{"password": "required"}',
    "token: TokenV2Response",
    "secret: k8s-db-credentials",
    "first_pass=tokenize",
    "The token is base64url encoded",
    "password: SecretStr",
    "password: hashedPassword,",
    "  password: z.string().min(8),",
    "password: Optional[str] = None",
    "login(user, password=args.password2)",
    'password = getpass.getpass("Password: ")',
    '{"password": "Password must be at least 8 characters"}',
    '{"password": "请输入密码", "confirmPassword": "Confirm password"}',
    "Password: see the team's vault",
    "Password: unchanged",
    "PASSWORD_MIN_LENGTH=12 PASSWORD_FILE=/run/secrets/db_password TOKEN_TTL=86400s MAX_TOKENS=100000",
    "DB_PASSWORD=$DB_PASSWORD_2 API_KEY=$(cat key.txt) PWD=/home/ana/src/app2",
    `POSTGRES_PASSWORD: \${{ secrets.PG_PASSWORD }}`,
    'const TOKEN_KEY = "auth_token", TOKEN_ENV = "GITHUB_TOKEN";',
    "--- PASS: TestSyncV2Fallback (0.01s)",
    "secretName: tls-cert-2024, passwordEncoder: BCryptPasswordEncoder",
    "credentials: 'same-origin', auth: 'oauth2-proxy', key: 'user-settings-v2'",
    "Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_IN",
    "Cookie: theme=dark; lang=en-US; session=<id>",
    "gh secret set DEPLOY --body $DEPLOY_KEY",
    "echo $TOKEN | docker login --password-stdin",
    "http://localhost:5173/@vite/client and https://example.com:8443/pkg/@scope/name@1.2.3",
    "docker run -p 8080:8080 app && mkdir -p build/output2",
    `Fix token refresh in ${hex(40)}`,
    `The password reset was added by commit ${hex(40)}`,
    `title: "New token"\nsession_id: "ses_${hex(12)}${alnum(14)}"\nfork_of: "${alnum(21)}"`,
    `opencode --session=ses_${hex(12)}${alnum(14)}, session: ${alnum(21)}`,
    `rotate the token\n\nsession_id: ${uuid()}`,
    `{"task":"rotate the api key","content_hash":"${hex(64)}","id":"${hex(16)}"}`,
    `invalid api key (request_id: req_${alnum(24)})`,
    `Too many tokens in toolu_01${alnum(22)} and msg_01${alnum(22)}`,
    `"jsonwebtoken": { "integrity": "sha512-${base64(86)}==" }`,
    `golang.org/x/oauth2 v0.21.0 h1:${base64(43)}=`,
    `The public key is ssh-ed25519 AAAAC3${base64(62)}`,
    `Idempotency-Key: ${uuid()}, nextPageToken: ${alnum(24)}`,
    `The keys are in https://docs.example.com/document/d/${alnum(44)}/edit`,
    `The token cache is /var/folders/${alnum(30)}/T/cache/tokens.json`,
    `build-${hex(40)} and dist/assets/index-${alnum(8)}.js`,
    "the key is useAuthenticatedSessionV2Provider, and the secret is in AWS_SECRETS_MANAGER_V2_REGION",
    "密码：必填，至少 8 位；密钥：见 docs/keys2.md；令牌是 access_token，密码用 bcrypt 加密",
    "hf_downloadSnapshotFiles, fw_updateFirmwareImage, sk-learn-pipeline-notes and the primer ACCAGTTCGATCGGATCCTA",
    `修复令牌刷新的提交 ${hex(40)}`,
  ];
}
