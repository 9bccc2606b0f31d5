/** From the loosest to the tightest. */
export const PROFILES = ["trusted", "standard", "autonomous"] as const;
export type Profile = (typeof PROFILES)[number];

export function isLooser(profile: Profile, than: Profile): boolean {
  return PROFILES.indexOf(profile) < PROFILES.indexOf(than);
}
