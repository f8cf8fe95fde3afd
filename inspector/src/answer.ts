import { useEffect, useRef, useState } from "preact/hooks";
import { type Core, type Data, type QuestionOn, type Topic, ask } from "./core.ts";
import type { AnswerTo } from "./shapes.ts";

/** An answer, and whether it is the one that the page now wants. */
export interface Answer<T> {
  value: T | undefined;
  /** It answers this very question. Otherwise a newer one is on its way. */
  isCurrent: boolean;
  /** It comes from other telemetry or another config, and must not be shown as if it came from these. */
  isOutdated: boolean;
}

interface Received<T> {
  value: T;
  core: Core;
  question: string;
  origin: string;
}

/**
 * The latest answer to `question`, which is asked only while it `isWanted`. One question is out at a
 * time: of those that come meanwhile, as when typing, only the last is asked.
 */
export function useAnswer<T extends Topic>(
  { core, id }: Data,
  question: QuestionOn<T>,
  isWanted = true,
): Answer<AnswerTo[T]> {
  const [received, setReceived] = useState<Received<AnswerTo[T]> | undefined>(undefined);
  const waitsFor = useRef<Core | null>(null);
  const text = JSON.stringify(question);
  const origin = JSON.stringify([id, "config" in question && question.config]);
  const isCurrent = received?.core === core && received.question === text;

  useEffect(() => {
    if (!isWanted || isCurrent || waitsFor.current === core) return;
    waitsFor.current = core;
    void ask<T>(core, JSON.parse(text)).then((value) => {
      if (waitsFor.current !== core) return;
      waitsFor.current = null;
      setReceived({ value, core, question: text, origin });
    });
  }, [core, text, origin, isWanted, isCurrent, received]);

  return { value: received?.value, isCurrent, isOutdated: received?.origin !== origin };
}
