/** Who answers the page's questions. The static site has `site.js` in this place. */

export { send } from "./backends/server.js";
