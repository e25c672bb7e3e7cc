import assert from "node:assert/strict";
import { test } from "node:test";
import { LOCALES, doubleClick, drawn, key, move, play, scratch, shows, start, steps } from "./lab.js";
import { CHARGE_TWICE, RACE, sheet } from "./models.js";

/** A win for each challenge, as "mover words", and the cause that it must name. */
const WINS = [
  ["lost confirmation", "sender order-1", "A lost reply", "sender order-1", "B act"],
  ["lost confirmation", "sender order-1", "A get", "A act", "A crash", "sender order-1", "B get", "B act"],
  [
    "check-then-insert",
    "sender order-1",
    "sender duplicate",
    "A get",
    "B get",
    "A put",
    "B put",
    "A act",
    "B act",
  ],
  ["too early", "sender order-1", "A insert", "A crash", "sender order-1", "B insert", "B DONE"],
  ["orphaned reservation", "sender order-1", "A insert", "A crash"],
  [
    "lease",
    "sender order-17",
    "A insert",
    "A find",
    "world pause",
    "sender duplicate",
    "B insert",
    "B find",
    "B act",
    "A act",
  ],
  ["unstable key", "sender order-1", "A lost reply", "sender order-1", "B act"],
  ["unstable key", "sender evt_1", "A act", "sender evt_2", "B act"],
  ["timeout", "sender order-1", "A lost reply", "A REJECTED"],
  ["expired key", "sender order-1", "A lost reply", "world key expiry", "sender order-1", "B act"],
];

/** The same for those after the one that cannot be broken. */
const LATER_WINS = [
  [
    "sender → checkout",
    "A find",
    "A act",
    "A DONE",
    "sender → refund",
    "B cancel",
    "B DONE",
    "sender → checkout",
    "C find",
    "C act",
  ],
  ["sender process 1", "sender process 2", "A insert", "B insert", "A act", "B act"],
  ["sender invoice", "A insert", "A act", "world lease", "sender invoice", "B insert", "B act"],
];

test("the whole course, played move by move", async (t) => {
  const page = await (await start(t)).open("challenges");
  for (const [index, [cause, ...moves]] of WINS.entries()) {
    await shows(page, ".kicker", `Challenge ${index + 1} of`);
    await play(page, moves);
    await shows(page, ".outcome h3", new RegExp(`You broke it.*${cause}`, "i"));
    assert.ok(await page.locator(".repair .row.added").count());
    await key(page, "next").click();
  }
  await shows(page, ".kicker", "Challenge 11 of");
  await key(page, "shortest").click();
  await shows(page, ".outcome", "You may stop trying");
  await key(page, "next").click();
  for (const [index, moves] of LATER_WINS.entries()) {
    await shows(page, ".kicker", `Challenge ${index + 12} of`);
    await play(page, moves);
    await shows(page, ".outcome h3", "You broke it");
    assert.equal(await page.locator(".trail .solved").count(), index + 12);
    await key(page, "next").click();
  }
  await shows(page, "h1", "your own system");
  assert.doesNotMatch(await page.locator("main").textContent(), /undefined/);
});

test("the shortest way through every challenge, in Spanish", async (t) => {
  const page = await (await start(t)).open("challenges", { locale: LOCALES.es });
  for (const index of WINS.keys()) {
    await shows(page, ".kicker", `Desafío ${index + 1} de`);
    await key(page, "shortest").click();
    await shows(page, ".outcome", /El camino más corto.*paso/);
    await key(page, "next").click();
  }
});

test("hints point to a step, or say how far to go back; undo and redo move the markers", async (t) => {
  const page = await (await start(t)).open("challenges/08-webhook");
  await key(page, "hint").click();
  await shows(page, ".hint", "How many orders");
  for (let step = 1; step <= 4; step++) {
    await key(page, "hint").click();
    await page.locator(".pointed").click();
    await steps(page, step);
  }
  await shows(page, ".outcome", "You broke it");

  await key(page, "lesson-09-timeout").click();
  await shows(page, "h1", "REJECTED");
  await move(page, "sender", "order-1");
  await shows(page, ".row:has(.badge)", "payments.act");
  await move(page, "A", "act");
  await shows(page, ".row:has(.badge)", "return DONE");
  await key(page, "undo").click();
  await shows(page, ".row:has(.badge)", "payments.act");
  await key(page, "redo").click();
  await steps(page, 2);
  await play(page, ["A DONE", "sender order-2", "B act", "B DONE"]);
  await key(page, "hint").click();
  await key(page, "hint").click();
  await shows(page, ".hint", "Undo 1 step.");
});

test("a teacher's lesson follows the others, and its words stay text", async (t) => {
  const words = '[en]\ntitle = "Locks"\ntask = "<i>Jam</i> it."\nstory = """One\nline.\n\nTwo."""\n';
  const folder = scratch(t, { "año 1?.toml": `model = "lock_order"\ngoal = "stuck"\n${words}` });
  const page = await (await start(t, "--lessons", folder)).open("challenges");
  await page.getByRole("link", { name: "15. Locks" }).click();
  await shows(page, "h1", "<i>Jam</i> it.");
  assert.deepEqual(await page.locator(".lead p").allInnerTexts(), ["One line.", "Two."]);
  await play(page, ["background north_to_south", "background south_to_north", "A north", "B south"]);
  await shows(page, ".outcome", /You broke it.*deadlock/i);
});

test("the checker's run stays the checker's, until the learner plays it from the start", async (t) => {
  const page = await (await start(t)).open("challenges/01-no-guard");
  await key(page, "shortest").click();
  await shows(page, ".outcome", "as the checker found it");
  await key(page, "questions").click();
  await key(page, "challenges").click();
  await shows(page, ".outcome", "as the checker found it");
  await page.reload();
  await shows(page, ".outcome", "as the checker found it");
  assert.equal(await page.locator(".solved").count(), 0);
  await key(page, "restart").click();
  await steps(page, 0);
  await play(page, CHARGE_TWICE);
  await shows(page, ".outcome", "You broke it");
  assert.equal(await page.locator(".solved").count(), 1);
});

test("next week's lesson of the same name is new, and progress can be cleared", async (t) => {
  const week = (model) => scratch(t, { "01.toml": sheet(`model = "${model}"\ngoal = "duplicate-action"`) });
  const [third, fourth] = [week("no_guard"), week("random_key")];
  const { open, restart } = await start(t, "--lessons", third);
  const page = await open("challenges/class-01");
  await play(page, CHARGE_TWICE);
  for (const [folder, solved] of [
    [fourth, 0],
    [third, 1],
  ]) {
    await restart("--lessons", folder);
    await page.reload();
    await steps(page, 0);
    assert.equal(await page.locator(".solved").count(), solved);
  }
  page.once("dialog", (dialog) => dialog.accept());
  await key(page, "clear").click();
  await page.reload();
  await steps(page, 0);
  assert.equal(await page.locator(".solved").count(), 0);
});

test("help leads to a win where much can still happen after the point of no return", async (t) => {
  const model = `orders = Table()
queue = Queue()
shipping = Provider()
for name in ["a", "b", "c", "d"]:
    request(name)

@handler(does=[shipping], workers=1)
def place(req):
    if orders.insert(req.id, req):
        queue.send(req)
    return ACCEPTED

@job
def consume():
    req = queue.receive()
    shipping.act(req, key=req.id)
    queue.ack(req)
`;
  const lesson = sheet('goal = "stuck"\nfaults = ["crash"]\nmax_faults = 1');
  const page = await (
    await start(t, "--lessons", scratch(t, { "four.once": model, "four.toml": lesson }))
  ).open("challenges/class-four");
  for (let step = 1; step <= 3; step++) {
    await key(page, "hint").click();
    await page.locator(".pointed").click();
    await steps(page, step);
  }
  await shows(page, ".outcome", "You broke it");
});

test("a double click on a move or on Hint is one action", async (t) => {
  const page = await (await start(t)).open("challenges/01-no-guard");
  await doubleClick(page.locator(".move").first(), 200);
  await steps(page, 1);
  await doubleClick(key(page, "hint"), 200);
  await shows(page, ".hint", "Let the charge");
  await key(page, "es").click();
  await shows(page, ".tally", "1 paso ·");
  assert.equal(await page.locator(".pointed").count(), 0);
});

test("a change of language changes all that is said, and keeps the run, the hint and the proof", async (t) => {
  const page = await (await start(t)).open("challenges/11-unbreakable");
  await move(page, "sender", "invoice");
  await shows(page, "[role=status]", "receives invoice-17");
  await key(page, "hint").click();
  await key(page, "shortest").click();
  await shows(page, ".outcome", "You may stop trying");
  await key(page, "es").click();
  await shows(page, ".outcome", /Podés dejar de intentar.*fallas/);
  await shows(page, ".hint", "Probá lo que funcionó");
  await shows(page, "[role=status]", "recibe invoice-17");
  await page.reload();
  await shows(page, ".outcome", "Podés dejar de intentar");
});

test("a win is told in the order in which it was played", async (t) => {
  const page = await (await start(t)).open("challenges/03-check-then-insert");
  await play(page, RACE);
  const actors = (await page.locator(".steps li").allTextContents()).map((text) =>
    text.at("attempt ".length),
  );
  assert.equal(actors.join(""), "ABBABABA");
  assert.equal((await drawn(page)).match(/data-step=/g).length, 8);
});

test("a repair shows what it removes", async (t) => {
  const page = await (await start(t)).open("challenges/09-timeout");
  await key(page, "shortest").click();
  await shows(page, ".repair .row.removed", "except Timeout");
});

test("with timing, each step shows its time", async (t) => {
  const page = await (await start(t)).open("challenges/14-seconds");
  await key(page, "shortest").click();
  await shows(page, ".outcome", "25 s");
  await shows(page, ".last", /\d+ s · /);
  assert.match(await drawn(page), /2\d s · lease_runs_out|3\d s · lease_runs_out/);
});
