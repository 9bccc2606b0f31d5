import { expect, test } from "bun:test";
import { PROVIDERS, startHerd } from "../support/herd";
import { steerStorm } from "../support/steer-storm";

test.each(PROVIDERS)(
  "100 steers to %s, idle and busy, across server kills: none lost, doubled or typed into a menu",
  async (provider) => {
    await using herd = await startHerd({ bypassPermissions: false });
    const result = await steerStorm(herd, provider, 100);
    expect(result).toMatchObject({ lost: [], doubled: [], outOfOrder: [], undelivered: [], approvedBySteer: 0 });
    expect(result.menus).toBeGreaterThan(0);
    expect(result.kills).toBe(5);
  },
  240_000,
);
