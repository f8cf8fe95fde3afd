import { useEffect, useState } from "preact/hooks";

export const VIEWS = {
  findings: "Findings",
  lab: "Sampling lab",
  traces: "Traces",
  traceparent: "traceparent",
};

export type View = keyof typeof VIEWS;

export const traceLink = (id: string) => `#traces/${id}`;

function current(): { view: View; traceId: string | undefined } {
  const [view = "", traceId] = location.hash.slice(1).split("/");
  return { view: Object.hasOwn(VIEWS, view) ? (view as View) : "findings", traceId };
}

/** The view is in the address, so that links and the back button work as on any page. */
export function useRoute() {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = () => setRoute(current());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  useEffect(() => void scrollTo(0, 0), [route.view]);
  return route;
}
