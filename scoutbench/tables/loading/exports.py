"""Vendors' exports, as a table of column mappings.

Names match without regard to case or punctuation, so `messageId` is `message_id` and one entry
serves a vendor's own form and Fivetran's. `a.b` is the key `b` of the JSON column `a`.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Export:
    """Each role lists columns, divided by spaces. A row takes the first that has a value."""

    name: str
    marks: str = ""
    """The columns by which it is recognised."""
    time: str = ""
    event: str = ""
    user: str = ""
    id: str = ""
    arrived: str = ""
    properties: str = "properties"
    """The column whose keys become properties themselves."""
    objects: str = ""
    """Other columns that hold JSON, which its Parquet form writes as text."""
    default_event: str | None = None
    utc: bool = True
    """Its times are in UTC even where they do not say so."""
    table: str | None = None
    """Its own table, in which a newer version of a row replaces the older."""
    version: str = ""

    def columns(self, role: str) -> list[str]:
        return str(getattr(self, role)).split()


def _segment(marks: str, id: str, default_event: str | None = None) -> Export:
    return Export(
        name="Segment",
        marks=f"{id} timestamp {marks}",
        time="timestamp original_timestamp",
        event="event type",
        user="user_id anonymous_id",
        id=id,
        arrived="received_at",
        default_event=default_event,
    )


EXPORTS = (
    Export(
        name="PostHog events",
        marks="uuid event distinct_id timestamp created_at",
        time="timestamp",
        event="event",
        user="distinct_id",
        id="uuid",
        arrived="created_at",
        objects="person_properties set set_once",
    ),
    Export(
        name="PostHog persons",
        marks="person_id distinct_id person_version properties",
        id="distinct_id",
        table="persons",
        version="person_distinct_id_version person_version",
    ),
    Export(
        name="Mixpanel",
        marks="event properties.time properties.distinct_id",
        time="properties.time",
        event="event",
        user="properties.distinct_id",
        id="properties.$insert_id",
    ),
    Export(
        name="Mixpanel",
        marks="name time distinct_id insert_id",
        time="time",
        event="name",
        user="distinct_id",
        id="_fivetran_id insert_id",
    ),
    Export(
        name="Amplitude",
        marks="event_type event_time amplitude_id",
        time="event_time",
        event="event_type",
        user="user_id device_id amplitude_id",
        id="uuid $insert_id",
        arrived="server_upload_time",
        properties="event_properties",
    ),
    Export(
        name="GA4",
        marks="event_timestamp user_pseudo_id",
        time="event_timestamp",
        event="event_name name",
        user="user_id user_pseudo_id",
        id="fivetran_id",
        properties="event_params",
    ),
    Export(
        name="Snowplow",
        marks="event_id collector_tstamp",
        time="derived_tstamp collector_tstamp",
        event="event_name event",
        user="user_id domain_userid network_userid",
        id="event_id",
        arrived="collector_tstamp",
    ),
    _segment("type", "message_id"),
    _segment("anonymous_id received_at event", "id"),
    _segment("anonymous_id received_at path", "id", "page"),
    _segment("anonymous_id received_at name", "id", "screen"),
    _segment("anonymous_id received_at", "id", "identify"),
    Export(
        name="web log",
        marks="ip remote_user time request status",
        time="time",
        user="ip",
        default_event="http_request",
    ),
    Export(
        name="web log",
        marks="remote_addr status",
        time="time_iso8601 time_local time timestamp",
        user="remote_addr",
        default_event="http_request",
        utc=False,
    ),
    *(
        Export(
            name="JSON log",
            marks=f"{level} {message}",
            time="timestamp time ts asctime",
            event="event",
            user="distinct_id user_id",
            id="uuid",
            default_event="log",
            utc=False,
        )
        for level in ("level", "severity", "levelname", "log_level")
        for message in ("message", "msg")
    ),
)

USUAL = Export(
    name="",
    time="timestamp event_time event_timestamp time ts datetime occurred_at created_at date",
    event="event event_name event_type action",
    user="distinct_id user_id user anonymous_id person_id",
    id="uuid",
    utc=False,
)
"""The names that are tried in any other file of events. Only the first that exists is used."""

NESTED = Export(
    name="",
    time="properties.$time",
    user="properties.distinct_id properties.$distinct_id",
)
"""Where a PostHog capture payload keeps what its top level lacks."""

USUAL_CLOCKS = ("timestamp", "event_time", "time", "ts", "datetime")
"""The columns that become the clock of any other table, if they hold times."""

# Snowplow's enriched TSV has no header.
SNOWPLOW_COLUMNS = """
app_id platform etl_tstamp collector_tstamp dvce_created_tstamp event event_id txn_id name_tracker
v_tracker v_collector v_etl user_id user_ipaddress user_fingerprint domain_userid domain_sessionidx
network_userid geo_country geo_region geo_city geo_zipcode geo_latitude geo_longitude
geo_region_name ip_isp ip_organization ip_domain ip_netspeed page_url page_title page_referrer
page_urlscheme page_urlhost page_urlport page_urlpath page_urlquery page_urlfragment refr_urlscheme
refr_urlhost refr_urlport refr_urlpath refr_urlquery refr_urlfragment refr_medium refr_source
refr_term mkt_medium mkt_source mkt_term mkt_content mkt_campaign contexts se_category se_action
se_label se_property se_value unstruct_event tr_orderid tr_affiliation tr_total tr_tax tr_shipping
tr_city tr_state tr_country ti_orderid ti_sku ti_name ti_category ti_price ti_quantity
pp_xoffset_min pp_xoffset_max pp_yoffset_min pp_yoffset_max useragent br_name br_family br_version
br_type br_renderengine br_lang br_features_pdf br_features_flash br_features_java
br_features_director br_features_quicktime br_features_realplayer br_features_windowsmedia
br_features_gears br_features_silverlight br_cookies br_colordepth br_viewwidth br_viewheight
os_name os_family os_manufacturer os_timezone dvce_type dvce_ismobile dvce_screenwidth
dvce_screenheight doc_charset doc_width doc_height tr_currency tr_total_base tr_tax_base
tr_shipping_base ti_currency ti_price_base base_currency geo_timezone mkt_clickid mkt_network
etl_tags dvce_sent_tstamp refr_domain_userid refr_dvce_tstamp derived_contexts domain_sessionid
derived_tstamp event_vendor event_name event_format event_version event_fingerprint true_tstamp
""".split()  # noqa: SIM905
