create table scouts (
    name varchar not null,
    display_name varchar,
    owner varchar,
    tags json not null,
    enabled boolean not null,
    emit boolean not null,
    run_interval_minutes integer not null,
    run_cron_schedule varchar,
    parameters json not null,
    precheck_query varchar,
    precheck_disabled boolean not null,
    auto_pause_exempt boolean not null,
    output_destinations json not null,
    write_scopes json not null,
    structured_output_schema json,
    deadline_minutes double not null,
    memory_mb integer not null,
    kernel boolean not null,
    model varchar,
    reasoning_effort varchar,
    network_access varchar not null,
    mcp_gateway_server_ids json not null,
    repositories json not null,
    status varchar not null,
    pause_reason varchar,
    status_at timestamptz not null,
    enabled_at timestamptz not null,
    created_at timestamptz not null
);

create table progress (
    scout varchar not null,
    since timestamptz,
    seen_load bigint,
    cursors json not null,
    last_slot timestamptz,
    next_slot timestamptz,
    planned_at timestamptz,
    running json,
    skips integer not null,
    skipped_at timestamptz,
    failures integer not null
);

create table versions (
    id varchar not null,
    scout varchar not null,
    number integer not null,
    files varchar not null,
    parameters json not null,
    model varchar,
    reasoning_effort varchar,
    created_at timestamptz not null
);

create table runs (
    id varchar not null,
    scout varchar not null,
    now timestamptz not null,
    since timestamptz not null,
    status varchar not null,
    summary varchar not null,
    triggered_by varchar not null,
    version varchar,
    parameters json not null,
    note varchar,
    dry_run boolean not null,
    routine boolean not null,
    load bigint not null,
    slot timestamptz,
    missed_slots integer not null,
    trigger_workflow_id varchar,
    check_id varchar,
    error varchar,
    findings json not null,
    usage json not null,
    notebook varchar,
    seconds double not null
);

create table query_logs (
    run_id varchar not null,
    queries json not null
);

create table reports (
    id varchar not null,
    scout varchar not null,
    key varchar not null,
    title varchar not null,
    summary varchar not null,
    priority varchar not null,
    status varchar not null,
    evidence json not null,
    priority_reason varchar,
    next_step varchar,
    reviewers json not null,
    metrics json not null,
    charts json not null,
    actionability varchar not null,
    entity varchar,
    segments json not null,
    magnitude double,
    onset timestamptz,
    until timestamptz,
    cause varchar,
    created_at timestamptz not null,
    updated_at timestamptz not null,
    last_seen_at timestamptz not null,
    run_id varchar,
    previous_id varchar,
    closed_at timestamptz,
    snoozed_until timestamptz,
    opened_at timestamptz,
    engaged_at timestamptz,
    rating varchar
);

create table problems (
    scout varchar not null,
    key varchar not null,
    report_id varchar,
    priority varchar not null,
    magnitude double,
    segments json not null,
    entity varchar,
    onset timestamptz,
    until timestamptz,
    recovered_at timestamptz,
    horizon timestamptz
);

create table timeline (
    report_id varchar not null,
    number integer not null,
    created_at timestamptz not null,
    kind varchar not null,
    text varchar not null,
    actor varchar not null,
    run_id varchar
);

create table checks (
    id varchar not null,
    report_id varchar not null,
    scout varchar not null,
    claim varchar not null,
    kind varchar not null,
    status varchar not null,
    query varchar,
    metric varchar,
    traffic varchar,
    lte double,
    gte double,
    "between" json,
    soak_hours double not null,
    repeats integer not null,
    expires_at timestamptz,
    created_at timestamptz not null,
    since timestamptz,
    due_at timestamptz,
    errors integer not null,
    retries integer not null,
    result varchar
);

create table memory (
    key varchar not null,
    content varchar not null,
    author varchar not null,
    created_at timestamptz not null,
    updated_at timestamptz not null,
    expires_at timestamptz
);

create table notes (
    id varchar not null,
    audience varchar,
    text varchar not null,
    origin varchar not null,
    author varchar not null,
    created_at timestamptz not null,
    expires_at timestamptz,
    report_id varchar,
    mute_entity varchar,
    mute_segment json
);

create table records (
    id varchar not null,
    run_id varchar not null,
    scout varchar not null,
    subject varchar,
    payload json not null,
    created_at timestamptz not null
);

create table objects (
    kind varchar not null,
    name varchar not null,
    body json not null,
    updated_at timestamptz not null,
    updated_by varchar not null
);

create table intents (
    id varchar not null,
    path varchar not null,
    content varchar
);

create table activity (
    id varchar not null,
    sequence bigint not null,
    created_at timestamptz not null,
    actor varchar not null,
    action varchar not null,
    kind varchar not null,
    name varchar not null,
    before json,
    after json,
    scout varchar,
    run_id varchar
);
