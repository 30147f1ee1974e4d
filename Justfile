set positional-arguments

# The page engine's tests, which run on every backend
engine := "pointing:: refs:: fields:: seeing:: navigation::"

released := env("CARGO_TARGET_DIR", "target") / "release/tabwright"

[private]
default:
    @just --list

[private]
release:
    cargo build --locked --release --package tabwright

# Install what is missing. `setup test` adds what only the tests need
setup *what:
    @scripts/setup.sh "$@"

# Drive a small local app, and print each step and reply
demo: (setup "compiler")
    @scripts/build-demo.sh
    @"${CARGO_TARGET_DIR:-target}/debug/tabwright" demo

# Lint, then run every test, or those that match a filter
test *filter: (setup "test") lint
    cargo build --locked --workspace --bins --tests
    cargo test --locked --workspace --no-fail-fast -- "$@"
    [ $# != 0 ] || TABWRIGHT_TEST_BACKEND=relay cargo test --locked --workspace --test e2e -- {{ engine }}
    [ $# != 0 ] || TABWRIGHT_TEST_BACKEND=grid cargo test --locked --workspace --test e2e -- {{ engine }}

# Play the scripts in recordings/ and render them, or render a saved recording: `render ID [OPTIONS]`
render *recording: (setup if recording == "" { "demos" } else { "render" })
    cargo build --locked --workspace --bins --examples
    @built="${CARGO_TARGET_DIR:-target}/debug"; if [ $# = 0 ]; then "$built/examples/demos"; else "$built/tabwright" render "$@"; fi

# Record a job in Wagtail and one in JupyterLab, or in the one named, and render each as a video and a guide
render-apps *apps: (setup "apps") (setup "render")
    cargo build --locked --workspace
    @node tests/apps/record.js "${CARGO_TARGET_DIR:-target}/debug/tabwright" "$@"

# Measure rendering on the recording that `render-apps wagtail` made. `speed` or `memory` runs only that part
bench-render *part:
    cargo bench --locked --workspace --profile dev --bench render -- "$PWD/target/recordings/wagtail" "$PWD/tests/apps/takes/wagtail.edits.json" "$@"

# Measure the figures of docs/performance.md, on an idle machine
bench rounds="5": (setup "test") release
    node tests/bench/speed.js "{{ released }}" "$@"

# Make 10,000 calls from 8 clients while their browsers and daemon are killed. `--help` lists the options
soak *options: (setup "soak") release
    cargo build --locked --workspace --examples
    @TABWRIGHT_TEST_BINARY="{{ released }}" "${CARGO_TARGET_DIR:-target}/debug/examples/soak" "$@"

# Compare the usual size with ten times that. `elements`, `keys` or `requests` runs only that part
bench-scale *part: setup release
    cargo build --locked --workspace --examples
    @TABWRIGHT_TEST_BINARY="{{ released }}" "${CARGO_TARGET_DIR:-target}/debug/examples/scale" "$@"

# Give a daemon that may use 512 MiB input at each limit and at ten times it, or only at those named
bench-limits *limits: (setup "bundle") release
    @node tests/bench/limits.js "{{ released }}" "$@"

# Measure the live view: from a click to its picture, and what watching costs the agent
bench-live *rounds: (setup "bundle") release
    @node tests/bench/live.js "{{ released }}" "$@"

# Send a tab 100,000 WebSocket frames and a 50 MB source map, and measure the daemon's answers and memory
bench-inspect: (setup "test") release
    @node tests/bench/inspect.js "{{ released }}"

# Export tables of 10,000 and 100,000 rows, and measure the time and the daemon's memory
bench-tables: (setup "bundle") release
    @node tests/bench/tables.js "{{ released }}"

# Score `get_content` with `main` on a checkout of scrapinghub/article-extraction-benchmark
bench-articles checkout: (setup "bundle")
    cargo build --locked --workspace
    @node tests/bench/articles.js "${CARGO_TARGET_DIR:-target}/debug/tabwright" "$1"
    @cd "$1" && python3 evaluate.py

# Run the rendering tests with the oldest and newest ffmpeg of conda-forge and that of Ubuntu 22.04, or with these versions
test-ffmpeg *versions: (setup "render")
    @scripts/test-ffmpeg.sh "$@"

# Fuzz the parsers: `fuzz [SECONDS [TARGET...]]`
fuzz *options: (setup "fuzz")
    @PATH="$PWD/.tools/bin:$PATH" scripts/fuzz.sh "$@"

# Build this machine's npm packages and MCPB bundle, and try each way to install: `package [npm] [mcpb] [git] [packages]`
package *options: (setup "package")
    @scripts/package.sh "$@"

# Compile the extensions of each released commit, unchanged, against today's core
check-released:
    @scripts/check-released.sh

# Check the dependencies' licences and the GitHub workflow
lint-release: (setup "release")
    PATH="$PWD/.tools/bin:$PATH" cargo deny --locked check licenses sources
    PATH="$PWD/.tools/bin:$PATH" actionlint

# Play MiniWoB++ tasks with five seeds each: all that have a solution, or those named
miniwob *tasks: (setup "miniwob")
    cargo build --locked --workspace
    @node tests/miniwob/run.js "${CARGO_TARGET_DIR:-target}/debug/tabwright" .tools/miniwob/miniwob/html "$@"

# Do whole jobs in eight real apps, or replay flows through upgrades: `apps [--flows] [--rounds N] [--verbose] [--serve] [APP...]`
apps *options: (setup "apps")
    @case " $* " in *" --flows "*) scripts/setup-apps.sh releases ;; esac
    cargo build --locked --workspace
    @node tests/apps/run.js "${CARGO_TARGET_DIR:-target}/debug/tabwright" "$@"

# Bundle the page scripts into crates/*/bundles/, after a change to their sources
bundle: (setup "bundle")
    @node scripts/bundle.js

# Check formatting, lints and types, and that the bundles match their sources
lint:
    node scripts/bundle.js --check
    cargo fmt --all --check
    npx eslint --max-warnings 0 .
    npx tsc
    npx tsc -p crates/relay
    npx tsc -p packaging
    cargo clippy --locked --workspace --all-targets -- -D warnings

# Write docs/tools.md from the tools' definitions
docs:
    cargo build --locked --workspace
    "${CARGO_TARGET_DIR:-target}/debug/tabwright" reference > docs/tools.md
