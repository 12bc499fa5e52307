// SPDX-License-Identifier: BSD-2-Clause
// The part of dygraphs that the dashboard uses.
declare class Dygraph {
  static PLUGINS: object[];
  static Plugins: { Legend: object };
  static defaultInteractionModel: { mousedown: Function };
  constructor(container: HTMLElement, data: (number | Date | null)[][], options: object);
  destroy(): void;
  toDomXCoord(x: number): number;
}
