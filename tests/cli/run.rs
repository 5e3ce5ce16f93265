use crate::program::{project_file, wavecheck};

#[test]
fn the_benchmark_loop_passes_in_the_spec() {
    let file = project_file("benches/loop.jsonl");
    let outcome = wavecheck(
        &["run", "--json", "--engine", "spec", "--vectors", &file],
        "",
    )
    .exits(0);
    assert_eq!(outcome.records()[0]["verdict"], "pass");
}
