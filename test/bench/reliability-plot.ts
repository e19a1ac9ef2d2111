import type { Evaluation } from "yeanay/evaluation";

const COLOURS = ["#c2410c", "#7c3aed", "#64748b", "#047857"];
const SIZE = 300;
const x = (value: number): number => Math.round(60 + value * SIZE);
const y = (value: number): number => Math.round(60 + (1 - value) * SIZE);

/** Stated probability against how often it came true, as SVG. A dot's area shows its number of cases. */
export function reliabilityPlot(title: string, evaluations: ReadonlyMap<string, Evaluation>): string {
  const grid = [0, 0.25, 0.5, 0.75, 1].flatMap((tick) => [
    `<path d="M${x(0)} ${y(tick)}H${x(1)}M${x(tick)} ${y(0)}V${y(1)}" stroke="#e2e8f0"/>`,
    `<text x="${x(tick)}" y="${y(0) + 18}" text-anchor="middle">${tick}</text>`,
    `<text x="${x(0) - 8}" y="${y(tick) + 4}" text-anchor="end">${tick}</text>`,
  ]);
  const series = [...evaluations].flatMap(([name, { reliability }], index) => {
    const colour = COLOURS.at(index - evaluations.size);
    return [
      `<polyline points="${reliability.map(({ stated, observed }) => `${x(stated)},${y(observed)}`).join(" ")}" fill="none" stroke="${colour}" opacity=".5"/>`,
      ...reliability.map(
        ({ stated, observed, cases }) =>
          `<circle cx="${x(stated)}" cy="${y(observed)}" r="${Math.sqrt(cases).toFixed(1)}" fill="${colour}" opacity=".8"/>`,
      ),
      `<text x="${x(0) + (index % 2) * 130}" y="${34 + (index >> 1) * 15}" fill="${colour}">● ${name}</text>`,
    ];
  });
  return [
    '<svg xmlns="http://www.w3.org/2000/svg" width="385" height="410" font-family="sans-serif" font-size="12">',
    `<title>Reliability: ${title}</title><rect width="100%" height="100%" fill="#fff"/>`,
    `<text x="${x(0)}" y="16" font-weight="bold">${title}</text>`,
    ...grid,
    `<path d="M${x(0)} ${y(0)}L${x(1)} ${y(1)}" stroke="#0f172a" stroke-dasharray="4"/>`,
    `<text x="${x(0.5)}" y="400" text-anchor="middle">stated probability</text>`,
    `<text transform="translate(16 ${y(0.5)}) rotate(-90)" text-anchor="middle">share that came true</text>`,
    ...series,
    "</svg>\n",
  ].join("\n");
}
