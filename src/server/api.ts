import type { authRoutes } from "./auth-routes";
import type { FeatureApi } from "./features";
import type { serverRoutes } from "./routes";

/** Every route, for `apiClient<Api>`. */
export type Api = ReturnType<typeof serverRoutes> & ReturnType<typeof authRoutes> & FeatureApi;
