import { useEffect, useRef, useState } from "preact/hooks";

/**
 * The latest answer to `ask`, which must be memoized, and whether a newer one is on its way.
 * One question is out at a time: of those that come meanwhile, as when typing, only the last is asked.
 * With no question, the last answer stays.
 */
export function useAnswer<T>(ask: (() => Promise<T>) | null, first?: T): [T | undefined, boolean] {
  const [answer, setAnswer] = useState({ value: first, to: first === undefined ? null : ask });
  const isOut = useRef(false);
  useEffect(() => {
    if (ask === null || answer.to === ask || isOut.current) return;
    isOut.current = true;
    void ask().then((value) => {
      isOut.current = false;
      return setAnswer({ value, to: ask });
    });
  }, [ask, answer]);
  return [answer.value, ask !== null && answer.to !== ask];
}
