import { useState } from "preact/hooks";

/** `sessionStorage` outlasts a reload and ends with the tab. `localStorage` stays. */
type Place = "sessionStorage" | "localStorage";

/** State that outlasts a reload. A browser may refuse to store it, and it is then kept in memory alone. */
export function useStored<T>(place: Place, name: string, initial: T): [T, (change: (value: T) => T) => void] {
  const key = `spansieve.${name}`;
  const [value, setValue] = useState<T>(() => {
    try {
      return JSON.parse(window[place].getItem(key) ?? "null") ?? initial;
    } catch {
      return initial;
    }
  });
  function store(next: T) {
    try {
      window[place].setItem(key, JSON.stringify(next));
    } catch (error) {
      console.warn(`The ${name} will not outlast a reload: ${String(error)}`);
    }
    return next;
  }
  return [value, (change) => setValue((current) => store(change(current)))];
}
