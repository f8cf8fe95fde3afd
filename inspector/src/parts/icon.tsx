const PATHS = {
  sieve: "M3 5h18M6 10h3m2 0h2m2 0h3M9 15h2m2 0h2M12 20h.01",
  alert: "M12 3 2 20h20L12 3Zm0 7v4m0 3h.01",
  check: "m4 12 5 5L20 6",
  close: "M6 6l12 12M18 6 6 18",
  copy: "M9 9h11v11H9V9ZM5 15V4h10",
  info: "M12 3a9 9 0 1 0 .01 0ZM12 11v5m0-8h.01",
  file: "M6 3h8l4 4v14H6V3Zm8 0v4h4",
  upload: "M12 16V4m-5 5 5-5 5 5M4 16v4h16v-4",
  download: "M12 4v12m-5-5 5 5 5-5M4 20h16",
  lock: "M5 11h14v10H5V11Zm3 0V7a4 4 0 0 1 8 0v4",
  moon: "M20 14A8 8 0 0 1 10 4a8 8 0 1 0 10 10Z",
  sun: "M12 8a4 4 0 1 0 .01 0ZM12 2v2m0 16v2M2 12h2m16 0h2M5 5l1.5 1.5m11 11L19 19M5 19l1.5-1.5m11-11L19 5",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
