export type * from "../src/pr/classify.js";
