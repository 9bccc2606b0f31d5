import { useState } from "react";
import { errorCode } from "../../src/base/errors";
import { api, randomKey, UNREACHABLE } from "../data/api";
import { storedCell, useCell } from "../data/cell";
import { attempt, toast } from "../ui/toast";

const MAX_FILES = 10;

interface Content {
  text: string;
  files: { name: string; path: string }[];
  /** Changes with every edit. */
  key: string;
}

export interface Outgoing {
  text: string;
  images: string[];
  /** Pass these on: sending again after a lost answer then has no second effect. */
  headers: Record<string, string>;
}

export interface Draft extends Pick<Content, "text" | "files"> {
  uploading: boolean;
  /** There is text, and no upload or send is under way. */
  ready: boolean;
  setText(text: string): void;
  attach(files: File[]): void;
  detach(path: string): void;
  /** Empties the draft once `deliver` has succeeded. A failure keeps it, and is thrown. */
  send<T>(deliver: (outgoing: Outgoing) => Promise<T>): Promise<T>;
}

const EMPTY: Content = { text: "", files: [], key: "" };

/** Text and attachments that survive a reload. */
export function useDraft(name: string): Draft {
  const source = storedCell(`draft:${name}`, EMPTY);
  const { text, files } = useCell(source);
  const [uploads, setUploads] = useState(0);
  const [sending, setSending] = useState(false);

  function edit(change: Partial<Content>): void {
    const next = { ...source.get(), ...change, key: randomKey() };
    source.set(next.text || next.files.length > 0 ? next : EMPTY);
  }

  async function upload(file: File): Promise<void> {
    const form = new FormData();
    form.set("file", file);
    setUploads((count) => count + 1);
    const staged = await attempt(() => api.call("POST /api/uploads", { form }));
    if (staged) edit({ files: [...source.get().files, { name: file.name, path: staged.path }] });
    setUploads((count) => count - 1);
  }

  return {
    text,
    files,
    uploading: uploads > 0,
    ready: text.trim() !== "" && uploads === 0 && !sending,
    setText: (value) => edit({ text: value }),
    attach(added) {
      if (files.length + uploads + added.length <= MAX_FILES) added.forEach(upload);
      else toast(`A message can have ${MAX_FILES} attachments at most.`, { failed: true });
    },
    detach: (path) => edit({ files: source.get().files.filter((file) => file.path !== path) }),
    async send(deliver) {
      const sent = source.get();
      const images = sent.files.map((file) => file.path);
      setSending(true);
      try {
        const result = await deliver({ text: sent.text, images, headers: { "idempotency-key": sent.key } });
        // What was typed meanwhile is the start of the next message.
        const now = source.get();
        edit({
          text: now.text.startsWith(sent.text) ? now.text.slice(sent.text.length) : now.text,
          files: now.files.filter((file) => !images.includes(file.path)),
        });
        return result;
      } catch (error) {
        // The server remembers a refusal under its key.
        if (errorCode(error) !== UNREACHABLE) edit({});
        throw error;
      } finally {
        setSending(false);
      }
    },
  };
}
