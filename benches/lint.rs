//! The library's cost for one saved list, without the start of a process. `whole_process.py` has the rest.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use mcp_muster::{Format, Options};
use serde_json::{Value, json};

/// No two tools are equal, so that no cache can do the work.
fn tool(number: usize) -> Value {
    let parameter = |kind: &str| json!({"type": kind, "description": format!("A value for shelf {number}.")});
    json!({
        "name": format!("find_on_shelf_{number}"),
        "description": format!("Finds the books on shelf {number}, and returns their titles and authors."),
        "inputSchema": {
            "type": "object",
            "properties": {
                "mark": {"type": "string", "pattern": format!("^[A-Z]{{2}}-{number}-[0-9]+$")},
                "title": parameter("string"),
                "year": parameter("integer"),
                "lent": parameter("boolean"),
                "subjects": parameter("array"),
            },
        },
    })
}

#[expect(clippy::expect_used, reason = "a benchmark that cannot run should stop")]
fn lint(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let mut options = Options::default();
    options.directory = Some(folder.path().into());
    options.inputs = vec!["tools.json".into()];
    let mut group = criterion.benchmark_group("saved list");
    group.sample_size(20);
    for size in [500, 5_000] {
        let tools: Value = (0..size).map(tool).collect();
        std::fs::write(folder.path().join("tools.json"), format!("{tools:#}")).expect("a written list");
        let check = || mcp_muster::check(&options).expect("a report");
        group.throughput(Throughput::Elements(size as u64));
        group.bench_function(BenchmarkId::new("check", size), |bencher| bencher.iter(check));
        let report = check();
        for (name, format) in [("json", Format::Json), ("sarif", Format::Sarif)] {
            group.bench_function(BenchmarkId::new(name, size), |bencher| {
                bencher.iter(|| report.write(format, &mut std::io::sink()));
            });
        }
    }
}

criterion_group!(benches, lint);
criterion_main!(benches);
