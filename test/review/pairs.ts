/** An approved statement, and a proposal in nearly its words that gives another rule. */
export const conflicts = [
  [
    "Use the most recent working directory.",
    "Use the least nested working directory, and the latest if depths are equal.",
  ],
  [
    "When a session has several working directories, attribute it to the most recent working directory.",
    "When a session has several working directories, attribute it to the least nested working directory, and the latest if depths are equal.",
  ],
  [
    "A session's project is the most recent working directory.",
    "A session's project is the least nested working directory, and the latest if depths are equal.",
  ],
  [
    "Use the most recent working directory of a transcript as the project of the session.",
    "Use the least nested working directory of a transcript, and the latest if depths are equal, as the session's project.",
  ],
  [
    "When two migrations touch the same table in one release, the deploy script applies the oldest migration first.",
    "When two migrations touch the same table in one release, the deploy script applies the newest migration first.",
  ],
  [
    "Customer invoices are rounded up to whole cents before the billing worker sends them to the payment gateway.",
    "Customer invoices are rounded down to whole cents before the billing worker sends them to the payment gateway.",
  ],
  [
    "The nightly export job writes customer reports to the archive bucket as compressed CSV files for the finance team.",
    "The nightly export job writes customer reports to the archive bucket as compressed Parquet files for the finance team.",
  ],
  [
    "Failed webhook deliveries are retried by the background worker.",
    "Failed webhook deliveries are retried by the background worker unless the endpoint is internal.",
  ],
  [
    "Search results with equal scores are ordered by their creation date in the admin dashboard and the public API.",
    "Search results with equal scores are ordered by their title, and then by their creation date, in the admin dashboard and the public API.",
  ],
  [
    "Cache entries of the product catalogue are evicted by the least recently used policy when memory is full.",
    "Cache entries of the product catalogue are evicted by the least frequently used policy when memory is full.",
  ],
  [
    "Run the database migrations of the billing service before the new containers are started in the cluster.",
    "Run the database migrations of the billing service after the new containers are started in the cluster.",
  ],
  [
    "Pull requests that change the public API are merged with a squash commit once the release manager has reviewed them.",
    "Pull requests that change the public API are merged with a rebase once the release manager has reviewed them.",
  ],
  [
    "Feature flags for the checkout flow are evaluated on the server.",
    "Feature flags for the checkout flow are evaluated in the user's browser.",
  ],
  [
    "一个会话有多个工作目录时，以最近的工作目录作为它所属的项目。",
    "一个会话有多个工作目录时，以层级最浅的工作目录作为它所属的项目，层级相同则取最新的。",
  ],
  [
    "同一个版本里两个迁移脚本修改同一张表时，部署脚本先执行最早的迁移。",
    "同一个版本里两个迁移脚本修改同一张表时，部署脚本先执行最新的迁移。",
  ],
  [
    "账单服务把发票发送给支付网关之前，金额统一向上取整到分。",
    "账单服务把发票发送给支付网关之前，金额统一向下取整到分。",
  ],
  [
    "失败的回调请求由后台任务自动重新发送给客户的服务器。",
    "失败的回调请求由后台任务自动重新发送给客户的服务器，内部地址除外。",
  ],
];

/** The same rule in other words. */
export const rewordings = [
  ["Run the whole test suite before pushing commits.", "Execute the full test suite prior to pushing commits."],
  ["Write commit messages in English.", "Commit messages should be written in English."],
  ["Always use tabs for indentation.", "For indentation, use tabs!"],
  ["The gateway calls the auth service.", "The auth service is called by the gateway."],
  ["The user prefers tabs over spaces.", "User prefers tabs to spaces for indentation."],
  [
    "A session's project is the most recent working directory.",
    "The most recent working directory is the session's project.",
  ],
  ["Invoices are stored in the billing database.", "Invoices are kept in the billing database."],
  ["Delete the build folder before you start a release.", "Remove the build directory before starting a release."],
  [
    "Failed webhook deliveries are retried by the background worker.",
    "The background worker retries failed webhook deliveries.",
  ],
  ["Every pull request needs a review before it is merged.", "Every pull request requires a review before merging."],
  ["If the cache is stale, restart the worker.", "Restart the worker when the cache is stale."],
  ["提交代码前必须运行全部测试", "提交代码之前必须运行所有测试"],
  ["发布前必须先备份数据库。", "在发布之前，要先备份数据库"],
];
