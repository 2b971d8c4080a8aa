// When two sets of aliases are one project. Usually they have an alias in common. A first commit alone is not enough,
// since every clone of a starter has it, so a `root:` alias ends in a mark: `root:<commit>@<mark>[#<subfolder>]`.

/** The mark of the checkout that made the first commit. */
export const originalMark = "original";

const rootAlias = /^root:(\w+)(?:@([^#]*))?(#.*)?$/;

/** Whether two projects that have this alias are one. Copies of a starter's folder all look like its original. */
export const isShared = (alias: string) => rootAlias.exec(alias)?.[2] !== originalMark;

/** Whether they name a remote that is pushed to, and not just a bundle or another checkout. */
export const hasHome = (aliases: readonly string[]) => aliases.some((alias) => /^remote:|^root:\w+@\//.test(alias));

function rootsIn(aliases: readonly string[]): { root: string; isOriginal: boolean }[] {
  return aliases.flatMap((alias) => {
    // A record that has no mark was written when the commit alone counted, and still stands for all its clones.
    const [, commit, mark = originalMark, subfolder = ""] = rootAlias.exec(alias) ?? [];
    return commit ? { root: commit + subfolder, isOriginal: mark === originalMark } : [];
  });
}

export const hasOriginal = (aliases: readonly string[]) => rootsIn(aliases).some(({ isOriginal }) => isOriginal);

export function shareFirstCommit(one: readonly string[], other: readonly string[]): boolean {
  const theirs = rootsIn(other).map(({ root }) => root);
  return rootsIn(one).some(({ root }) => theirs.includes(root));
}

/** A clone belongs with its original, unless each has a remote of its own. */
export function isCloneOrOriginal(one: readonly string[], other: readonly string[]): boolean {
  return shareFirstCommit(one, other) && [one, other].some(hasOriginal) && ![one, other].every(hasHome);
}
