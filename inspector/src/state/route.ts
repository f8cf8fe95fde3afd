import { useLayoutEffect, useRef, useState } from "preact/hooks";

export const VIEWS = {
  findings: "Findings",
  lab: "Sampling lab",
  traces: "Traces",
  traceparent: "traceparent",
};

export type View = keyof typeof VIEWS;

export interface Route {
  view: View;
  /** The trace that is open, or that was when the user left that view. */
  traceId: string | undefined;
}

export const traceLink = (id: string | undefined) => (id ? `#traces/${id}` : "#traces");

function follow(earlier?: Route): Route {
  const [name = "", id] = location.hash.slice(1).split("/");
  const view = Object.hasOwn(VIEWS, name) ? (name as View) : "findings";
  return { view, traceId: view === "traces" ? id : earlier?.traceId };
}

/** The view is in the address, so that links and the back button work. Each keeps its scroll position. */
export function useRoute(): Route {
  const [route, setRoute] = useState<Route>(() => follow());
  const scrolls = useRef<Partial<Record<View, number>>>({});
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    scrollTo(0, scrolls.current[route.view] ?? 0);
    function leave() {
      scrolls.current[route.view] = scrollY;
      setRoute(follow);
    }
    addEventListener("hashchange", leave);
    return () => removeEventListener("hashchange", leave);
  }, [route.view]);
  return route;
}
