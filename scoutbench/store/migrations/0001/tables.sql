create table data_tables (
    name varchar not null,
    time varchar,
    columns json not null,
    properties json not null,
    mapping json not null,
    has_arrival boolean not null,
    updated boolean not null,
    home json,
    source varchar
);

create table data_files (
    path varchar not null,
    table_name varchar not null,
    rows bigint not null,
    bytes bigint not null,
    first timestamptz,
    last timestamptz,
    load bigint not null,
    columns json not null,
    promoted json not null,
    fields json not null,
    constants json not null,
    stamp varchar,
    retired_at timestamptz
);

create table loads (
    number bigint not null,
    id varchar not null,
    table_name varchar not null,
    created_at timestamptz not null,
    added bigint not null,
    skipped bigint not null
);

create table source_states (
    name varchar not null,
    table_name varchar not null,
    settings varchar not null,
    stale_seconds double,
    seen varchar not null,
    tried_at timestamptz,
    next_at timestamptz,
    synced_at timestamptz,
    error varchar,
    position json not null
);
