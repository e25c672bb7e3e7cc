//! A run that is played agrees with the report of the same run.

use unavez_engine::{Limits, Property};
use unavez_lang::{Model, Options};
use unavez_models::Example;
use unavez_play::{Game, Goal, Hint, Position, Scene};
use unavez_report::{Drawing, JsonState, Story};

fn model(text: &str) -> Model {
    Model::from_source("model.once", text, None, &Options::default()).unwrap()
}

fn example(name: &str) -> &'static str {
    unavez_models::find(name).unwrap().text
}

fn scene(game: &Game, position: &Position) -> Scene {
    game.scene(position, Drawing::default()).unwrap()
}

/// Takes the first move of each of these movers' that has no fault.
fn play(game: &Game, movers: &[usize]) -> Scene {
    let mut position = Position::default();
    for &mover in movers {
        let moves = scene(game, &position).movers.swap_remove(mover).moves;
        position.path.push(moves.iter().min_by_key(|it| it.faults.len()).unwrap().position);
    }
    scene(game, &position)
}

#[test]
fn state_diagram_and_report_agree_at_every_point_of_no_return() {
    let expects_loss = |text: &str| {
        ["stuck", "unmet-goal", "never-done"].iter().any(|it| text.contains(&format!("expect(\"{it}\"")))
    };
    let mut compared = 0;
    // Models on contracts take long to check, so one stands for them all.
    let is_quick = |it: &&Example| !it.text.contains(" import ") || it.name() == "redis_lock_tempting";
    for example in unavez_models::ALL.iter().filter(is_quick).filter(|example| expects_loss(example.text)) {
        let model = model(example.text);
        let (game, report) = (
            Game::new(&model),
            unavez_engine::simulate(&model, &Limits::default(), |run| run.check()).unwrap(),
        );
        for told in game.check().unwrap().en.findings {
            let (name, scene) = (example.path, scene(&game, told.position.as_ref().unwrap()));
            let (played, reported) = (scene.story.unwrap(), told.story);
            let told = |story: &Story| {
                Vec::from_iter(story.lines.iter().map(|line| (line.step.clone(), line.cited)))
            };
            assert_eq!(told(&played), told(&reported), "{name}");
            assert_eq!(
                (played.no_return, played.loops_from),
                (reported.no_return, reported.loops_from),
                "{name}"
            );
            assert_eq!((&played.why, &played.accounts), (&reported.why, &reported.accounts), "{name}");
            assert_eq!(scene.lines.len(), reported.lines.len(), "{name}");
            assert_eq!(scene.state, JsonState::from(&report.findings[reported.findings[0]].end), "{name}");
            assert!(!scene.diagram.unwrap_or_default().contains("ahead"), "{name}");
            compared += usize::from(reported.no_return.is_some());
        }
    }
    assert!(compared >= 10, "{compared}");
}

#[test]
fn steps_that_are_not_taken_yet_are_drawn_apart_and_the_point_of_no_return_stays() {
    let model = model(example("reserve_act_record"));
    let game = Game::new(&model);
    let Position { path, focus } = game.check().unwrap().en.findings.remove(0).position.unwrap();
    let turn = focus.unwrap().at;
    for taken in turn..=path.len() {
        let scene = scene(&game, &Position::after(path[..taken].to_vec()));
        assert_eq!(scene.story.unwrap().no_return, Some(turn));
        assert_eq!(scene.diagram.unwrap().matches("class=\"step\"").count(), taken);
    }
    assert!(scene(&game, &Position::after(path[..turn - 1].to_vec())).story.is_none());
}

#[test]
fn a_win_keeps_the_order_in_which_it_was_played() {
    let model = model(&example("check_then_insert").replace("ops = ", "request('a')\nops = "));
    let scene = play(&Game::new(&model), &[0, 1, 1, 0, 1, 0, 1, 0]);
    let actors = |lines: &[unavez_report::Line]| String::from_iter(lines.iter().map(|line| &line.actor[8..]));
    assert_eq!(actors(&scene.story.unwrap().lines), "ABBABABA");
}

#[test]
fn a_run_goes_on_after_a_violation_and_a_focus_picks_its_subject() {
    let model = model(
        "a = Provider()\nb = Provider()\nrequest('x')\n\n@handler(does=[a, b])\ndef both(req):\n    a.act(req)\n    \
         b.act(req)\n    return DONE\n",
    );
    let game = Game::new(&model);
    let findings = game.check().unwrap().en.findings;
    let mut position = findings
        .iter()
        .find(|told| told.story.harm.starts_with("b acted"))
        .unwrap()
        .position
        .clone()
        .unwrap();
    for service in ["b", "a"] {
        position.focus.as_mut().unwrap().of = Some(service.to_owned());
        let story = scene(&game, &position).story.unwrap();
        assert!(story.harm.starts_with(&format!("{service} acted twice")), "{}", story.harm);
        assert_eq!(story.lines.len(), position.path.len());
    }
}

#[test]
fn a_run_with_timing_is_played_at_the_times_of_its_report() {
    let timed = unavez_models::ALL.iter().filter(|example| example.path.starts_with("time/"));
    let mut compared = 0;
    for example in timed {
        let model = model(example.text);
        let game = Game::new(&model);
        for told in game.check().unwrap().en.findings {
            let times =
                |story: &Story| Vec::from_iter(story.lines.iter().map(|line| line.time.clone().unwrap()));
            let played = scene(&game, &told.position.unwrap()).story.unwrap();
            assert_eq!(
                (times(&played), &played.why),
                (times(&told.story), &told.story.why),
                "{}",
                example.path
            );
            compared += 1;
        }
    }
    assert!(compared >= 3, "{compared}");
}

#[test]
fn a_played_run_gets_its_what_if_although_another_finding_would_remain() {
    let model = model(example("check_then_insert"));
    let game = Game::new(&model);
    let told = game.check().unwrap().en.findings.remove(0);
    let advised = game.advise(&Position::after(told.position.unwrap().path)).unwrap().unwrap().en;
    assert_eq!(advised.story.what_if.unwrap().lines, told.story.what_if.unwrap().lines);
}

#[test]
fn a_goal_of_getting_stuck_is_seen_however_much_could_still_happen() {
    let orders = "request('a')\nrequest('b')\nrequest('c')\nrequest('d')\nmax_faults(1)";
    let model = model(&example("dual_write").replace("request(\"order-17\")", orders));
    let game = Game { goal: Goal::Break(Property::Stuck), ..Game::new(&model) };
    let Hint::Way { then, .. } = game.hint(&[]).unwrap() else { panic!("no way") };
    assert!(scene(&game, &Position::after(then)).won);
}
