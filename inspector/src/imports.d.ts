// What build.js makes of these imports.

declare module "*?gzip" {
  const packed: Uint8Array<ArrayBuffer>;
  export default packed;
}

declare module "*?bundle" {
  const script: string;
  export default script;
}

declare module "*.yaml" {
  const text: string;
  export default text;
}

declare module "*.css";
