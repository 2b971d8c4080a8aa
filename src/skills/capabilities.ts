// This file imports nothing, because the web page uses it too.

/** An update that gains one of these capabilities is held for a person to review. */
const riskyCapabilities = ["shell", "network", "secrets", "filesystem-write", "git-write"] as const;
export const capabilities = [...riskyCapabilities, "install", "browser", "url"] as const;
export type Capability = (typeof capabilities)[number];

export function isRisky(capability: Capability): boolean {
  return riskyCapabilities.some((risky) => risky === capability);
}

/** Who wrote a skill. */
export const authorities = ["human", "upstream", "generated", "mixed"] as const;
export type SkillAuthority = (typeof authorities)[number];
