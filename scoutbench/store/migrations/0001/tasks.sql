create table tasks (
    id varchar not null,
    kind varchar not null,
    title varchar not null,
    brief varchar not null,
    created_at timestamptz not null,
    status varchar not null,
    summary varchar not null,
    question varchar,
    report_id varchar,
    repo varchar,
    mode varchar,
    unattended boolean,
    check_command varchar,
    depends_on json not null,
    could_change varchar,
    related json not null,
    worker varchar,
    pid integer,
    worktree varchar,
    base varchar,
    base_branch varchar,
    head varchar,
    pull_request varchar,
    kept json not null,
    declared boolean not null,
    lines_read integer not null,
    lines_digest varchar not null,
    look_at timestamptz,
    finished_at timestamptz
);

create table task_events (
    task_id varchar not null,
    number integer not null,
    created_at timestamptz not null,
    kind varchar not null,
    text varchar not null,
    actor varchar not null
);

create table task_decisions (
    task_id varchar not null,
    key varchar not null,
    question varchar not null,
    created_at timestamptz not null,
    answer varchar,
    answered_at timestamptz,
    answered_by varchar
);
