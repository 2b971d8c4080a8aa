import * as z from "zod";
import { loopback } from "../client/request.ts";
import { defineOperation } from "../operations/operation.ts";
import { daemonStart } from "./operations.ts";

export const web = defineOperation({
  name: "web",
  summary: "Open the page in a browser, on this project",
  command: "web",
  surfaces: ["cli"],
  effect: "read",
  input: z.strictObject({ open: z.boolean().default(true).describe("only print its address") }),
  output: z.object({ url: z.string(), opened: z.boolean() }),
  async run({ open }, context) {
    const { repository, user, project } = context.scope;
    const { port } = await daemonStart.run({}, context);
    const place = new URLSearchParams({
      repository: repository.name,
      user,
      ...(project?.id && { project: project.id }),
    });
    return openPage(`http://${loopback}:${port}/web?${place}`, open);
  },
});

export async function openPage(url: string, open: boolean) {
  return { url, opened: open && (await (await import("../platform/browser.ts")).openInBrowser(url)) };
}
