create table outbox (
    id varchar not null,
    sequence bigint not null,
    destination varchar not null,
    overrides json not null,
    kind varchar not null,
    scout varchar,
    report_id varchar,
    payload json not null,
    created_at timestamptz not null,
    status varchar not null,
    attempts integer not null,
    next_attempt_at timestamptz,
    next_attempt_wall timestamptz,
    throttled boolean not null,
    progress json not null,
    error varchar
);
