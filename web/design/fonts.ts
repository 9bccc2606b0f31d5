// Declared here and not in CSS, where the bundler would inline each file as base64.
import mono from "@fontsource/ibm-plex-mono/files/ibm-plex-mono-latin-400-normal.woff2";
import monoBold from "@fontsource/ibm-plex-mono/files/ibm-plex-mono-latin-600-normal.woff2";
import sansExtended from "@fontsource-variable/ibm-plex-sans/files/ibm-plex-sans-latin-ext-wght-normal.woff2";
import sans from "@fontsource-variable/ibm-plex-sans/files/ibm-plex-sans-latin-wght-normal.woff2";

const FACES: [family: string, url: string, FontFaceDescriptors][] = [
  ["IBM Plex Sans", sans, { weight: "100 700" }],
  ["IBM Plex Sans", sansExtended, { weight: "100 700", unicodeRange: "U+100-130, U+132-151, U+154-2AF, U+1E00-1EFF" }],
  ["IBM Plex Mono", mono, { weight: "400" }],
  ["IBM Plex Mono", monoBold, { weight: "600" }],
];

export function loadFonts(): void {
  for (const [family, url, descriptors] of FACES) {
    document.fonts.add(new FontFace(family, `url(${url})`, { display: "swap", ...descriptors }));
  }
}
