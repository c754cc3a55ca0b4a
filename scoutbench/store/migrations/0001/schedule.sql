create table workflows (
    name varchar not null,
    event varchar not null,
    "where" varchar,
    scout varchar,
    destination varchar,
    note varchar,
    cooldown_minutes double not null,
    enabled boolean not null,
    since timestamptz not null,
    seen_load bigint not null,
    seen_records bigint not null,
    started_at timestamptz,
    error varchar
);

create table triggers (
    id varchar not null,
    workflow varchar not null,
    source varchar not null,
    status varchar not null,
    created_at timestamptz not null,
    events bigint not null,
    note varchar,
    chain json not null,
    reason varchar,
    run_id varchar
);

create table receipts (
    id varchar not null,
    received_at timestamptz not null
);

create table work (
    id varchar not null,
    name varchar not null,
    session varchar not null,
    source varchar not null,
    status varchar not null,
    started_at timestamptz,
    ended_at timestamptz,
    exit_code bigint,
    detail varchar not null,
    wall timestamptz not null,
    pid bigint,
    host varchar not null,
    deadline_seconds double,
    end_id varchar
);
