import { afterEach, expect, test, vi } from "vitest";
import { bareRemote, git } from "../support/git.ts";
import { Sandbox } from "../support/sandbox.ts";

vi.mock("node:os", async (original) => ({ ...(await original()), userInfo: () => ({ username: "ubuntu" }) }));
afterEach(() => vi.unstubAllEnvs());

/** A machine whose login is `ubuntu`. Its address holds until the next machine is made. */
function machineOf(address) {
  vi.stubEnv("GIT_AUTHOR_EMAIL", address);
  return new Sandbox({}, { AMS_USER: undefined });
}

async function remoteOf(address) {
  const box = machineOf(address);
  const remote = bareRemote();
  await box.learn("Walrus.");
  await box.run("sync", { remote, pull: true, push: true });
  return remote;
}

const team = { repository: "team" };

test("a second person gets a folder of their own, the same on each of their machines", async () => {
  const url = await remoteOf("first@example.invalid");
  const second = machineOf("second@example.invalid");
  expect(await second.run("repoImport", { name: "team", url })).toMatchObject({ user: "ubuntu-second" });
  expect(await second.paths("walrus", {}, team)).toEqual([]);
  expect((await second.run("userCurrent")).user, "other repositories keep their folder").toBe("ubuntu");
  await second.learn("Narwhal.", {}, team);
  await second.run("sync", {}, team);
  for (const [name, word] of [
    ["second", "narwhal"],
    ["First", "walrus"],
  ]) {
    const box = machineOf(`${name}@example.invalid`);
    await box.run("repoImport", { name: "team", url });
    expect(await box.paths(word, {}, team)).toEqual(["facts.md"]);
  }
});

test.each([
  ["the same address", "me@example.invalid", "me@example.invalid"],
  ["no address", undefined, undefined],
  ["an address that the first lacks", undefined, "me@example.invalid"],
])(
  "a second machine with %s stays in step, whether it imports the memory or began its own",
  async (_, firstAddress, secondAddress) => {
    const remote = await remoteOf(firstAddress);
    const importer = machineOf(secondAddress);
    const creator = machineOf(secondAddress);
    expect(await importer.run("repoImport", { name: "team", url: remote })).toMatchObject({ user: "ubuntu" });
    await creator.learn("Narwhal.");
    await creator.run("sync", { remote, pull: true, push: true });
    await importer.run("sync", {}, team);
    expect([await creator.paths("walrus"), await importer.paths("narwhal", {}, team)]).toEqual([
      ["facts.md"],
      ["facts.md"],
    ]);
  },
);

test("with no address, a default login that joined a team is another person's until it is named or claimed", async () => {
  const founder = machineOf(undefined);
  const joiner = machineOf(undefined);
  const url = bareRemote();
  await founder.learn("Otter.", {}, { user: "founder" });
  await founder.run("sync", { remote: url, pull: true, push: true }, { user: "founder" });
  await joiner.run("repoImport", { name: "team", url });
  await joiner.learn("Walrus.", {}, team);
  await joiner.run("sync", {}, team);
  const unnamed = machineOf(undefined);
  const named = machineOf(undefined);
  expect((await unnamed.run("repoImport", { name: "team", url })).user).toMatch(/^ubuntu-\w{6}$/);
  await unnamed.run("userUse", { name: "ubuntu", claim: true }, team);
  await named.run("repoImport", { name: "team", url }, { user: "ubuntu" });
  for (const box of [unnamed, named]) expect(await box.paths("walrus", {}, team)).toEqual(["facts.md"]);
});

test("a second machine with another address keeps the Records in step once it claims the name", async () => {
  const url = await remoteOf("work@example.invalid");
  const home = machineOf("home@example.invalid");
  await home.run("repoImport", { name: "team", url });
  await home.run("userUse", { name: "ubuntu", claim: true }, team);
  await home.run("addSession", { task: "Narwhal" }, team);
  expect(await home.run("sync", {}, team)).toMatchObject({ records: "synced" });
  expect(git(url, "ls-tree", "-r", "--name-only", "main")).toMatch(/ubuntu\/memory\/sessions\/.*narwhal/);
  expect(Object.keys(JSON.parse(git(url, "show", "main:repo.json")).users)).toEqual(["ubuntu"]);
});

test("a memory that was begun apart is not merged into the folder of another person with the same name", async () => {
  const remote = await remoteOf("first@example.invalid");
  const second = machineOf("second@example.invalid");
  await second.learn("Narwhal.");
  await expect(second.run("sync", { remote, pull: true, push: true })).rejects.toThrow("already has a user named");
  await second.run("userRename", { name: "second" });
  await second.run("sync");
  expect([await second.paths("walrus"), await second.paths("narwhal")]).toEqual([[], ["facts.md"]]);
  expect(git(remote, "show", "main:users/ubuntu/memory/facts.md")).not.toContain("Narwhal");
  expect(git(remote, "log", "--all", "--author=second@", "--name-only", "--format=")).not.toMatch(
    /proposals\/(?!decisions)|sessions/,
  );
  await expect(second.run("userRename", { name: "third" })).rejects.toThrow("has been synced");
  const laptop = machineOf("second@example.invalid");
  expect((await laptop.run("repoImport", { name: "team", url: remote })).user).not.toBe("ubuntu");
});
