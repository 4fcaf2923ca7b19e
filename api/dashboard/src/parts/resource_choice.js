/** The one resource by which a view draws its bars or its map. */

import { currentQuery } from "../address.js";
import { kindsIn, resourceName } from "../format.js";
import { choices } from "./filters.js";

/** @param {import("../types.js").Cluster} cluster */
export function resourceChoice(cluster) {
  const kinds = kindsIn(cluster.capacity, cluster.lost_capacity);
  const kind = kinds.find((offered) => offered === currentQuery().resource) ?? kinds[0] ?? "cpu";
  /** @type {[string, string][]} */
  const options = kinds.map((offered) => [offered, resourceName(offered)]);
  return {
    kind,
    control: kinds.length > 1 && choices("Resource", "resource", options, { current: kind, keepsPage: true }),
  };
}
