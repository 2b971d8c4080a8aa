// Decides when two sets of aliases belong to one project. Usually they share an alias. A first commit alone is not
// enough, so a `root:` alias has the form `root:<commit>@<mark>[#<subfolder>]`.

/** The mark of the checkout that made the first commit. */
export const originalMark = "original";

const rootAlias = /^root:(\w+)(?:@([^#]*))?(#.*)?$/;

/**
 * Whether sharing this alias proves that two projects are the same. Copies of a starter's folder all look like the
 * original.
 */
export const isIdentifyingAlias = (alias: string) => rootAlias.exec(alias)?.[2] !== originalMark;

/** Whether the aliases include a remote that is pushed to, rather than only a bundle or another checkout. */
export const hasPushRemote = (aliases: readonly string[]) =>
  aliases.some((alias) => /^remote:|^root:\w+@\//.test(alias));

function parseRootAliases(aliases: readonly string[]): { root: string; isOriginal: boolean }[] {
  return aliases.flatMap((alias) => {
    // A stored alias without a mark is from an earlier release, and still matches all clones.
    const [, commit, mark = originalMark, subfolder = ""] = rootAlias.exec(alias) ?? [];
    return commit ? { root: commit + subfolder, isOriginal: mark === originalMark } : [];
  });
}

export const hasOriginal = (aliases: readonly string[]) =>
  parseRootAliases(aliases).some(({ isOriginal }) => isOriginal);

export function shareFirstCommit(aliases: readonly string[], otherAliases: readonly string[]): boolean {
  const otherRoots = parseRootAliases(otherAliases).map(({ root }) => root);
  return parseRootAliases(aliases).some(({ root }) => otherRoots.includes(root));
}

/** A clone belongs with its original, unless each has a remote of its own. */
export function isCloneOrOriginal(aliases: readonly string[], otherAliases: readonly string[]): boolean {
  return (
    shareFirstCommit(aliases, otherAliases) &&
    [aliases, otherAliases].some(hasOriginal) &&
    ![aliases, otherAliases].every(hasPushRemote)
  );
}
