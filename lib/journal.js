import { load } from "./load.js";

export const { appendJournalItem, extractShepherdJournal, reconcileShepherdJournal, validateJournalItem } =
  load("src/pr/journal/index.ts");
