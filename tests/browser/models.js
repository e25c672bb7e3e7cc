/** Models and lessons that several tests use. */

import { key, check } from "./lab.js";

export const BROKEN = `payments = Provider()
assume_no("key-expiry")

@handler(does=[payments])
def charge(req):
    payments.act(req)
    return DONE
`;
export const REPAIRED = BROKEN.replace("act(req)", "act(req, key=req.id)");
/** It holds, but its check would outlast any test: its ids are not those of interchangeable operations. */
export const VAST = `${REPAIRED}\nfor number in range(40):\n    request(f"order-{number}-paid")\n`;
export const ENDLESS = `${REPAIRED}
@service
class Clock:
    def __init__(self):
        self.now = 0

    @event
    def tick(self):
        self.now += 1

clock = Clock()
`;
/** A win in the first challenge. */
export const CHARGE_TWICE = ["sender order-1", "A lost reply", "sender order-1", "B act"];

/** A win in the third, with the attempts taking turns. */
export const RACE = [
  "sender order-1",
  "sender duplicate",
  "B get",
  "A get",
  "B put",
  "A put",
  "B act",
  "A act",
];

/** A lesson's text file. */
export const sheet = (head, words = "") => `${head}\n[en]\ntitle = "Mine"\ntask = "Break it."\n${words}\n`;

/** Types a model over a built-in one, and starts its check. */
export async function typed(lab, text, options) {
  const page = await lab.open("explorer/example/no_guard", options);
  await check(page, "violated");
  await key(page, "source").fill(text);
  await key(page, "check").click();
  return page;
}
