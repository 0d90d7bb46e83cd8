// The studio's own routes.

import { request } from "../../../dashboard/api/api.js";

/**
 * @param {string} route
 * @param {Record<string, string>} [query]
 */
export const address = (route, query = {}) => `studio/api/${route}?${new URLSearchParams(query)}`;

/**
 * @param {string} route
 * @param {Record<string, string>} [query]
 * @returns {Promise<any>}
 */
export const get = (route, query) => request(address(route, query));

/**
 * @param {string} route
 * @param {Record<string, string>} [query]
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
export function post(route, query, body = {}) {
  const json = new Blob([JSON.stringify(body)], { type: "application/json" });
  return request(address(route, query), { method: "POST", body: json });
}
