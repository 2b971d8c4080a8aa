import * as z from "zod";

// The output of the workstream commands. Every command loads these schemas, so they stay apart from the logic.

export const ClientExit = z.object({
  /** The exit status as a shell reports it: 128 plus the signal's number if a signal ended the client. */
  status: z.int(),
  signal: z.string().optional(),
});
export type ClientExit = z.output<typeof ClientExit>;

export const ListedCheckout = z.object({
  name: z.string(),
  folder: z.string(),
  source: z.enum(["workstream", "scan"]),
  project: z.string().optional(),
  last_run: z.string().optional(),
  last_client: z.string().optional(),
  sessions: z.array(z.object({ agent: z.string(), session_id: z.string() })),
  running: z.boolean(),
  problem: z.string().optional(),
});
export type ListedCheckout = z.output<typeof ListedCheckout>;
