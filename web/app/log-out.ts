import { api, loggedIn } from "../data/api";
import { attempt } from "../ui/toast";

export async function logOut(): Promise<void> {
  if (await attempt(() => api.call("POST /api/logout"))) loggedIn.set(false);
}
