//! What answers look like.

use serde_json::json;

use crate::harness::*;

#[test]
fn values_come_back_in_order() {
    let server = start(|_| {});
    let client = Client::of(&server, "ann");
    assert!(uuid::Uuid::parse_str(&client.session).is_ok_and(|id| id.to_string() == client.session));
    let body = br#"{"z":9223372036854775806,"_apptag":"UI","m":[NaN,0.1,true],"a":{"y":"NaN","b":{}}}"#;
    let text = client.request("POST", &client.path("builtins.echo"), body).text;
    assert!(
        text.contains(r#""results":{"z":9223372036854775806,"m":[null,0.1,true],"a":{"y":"NaN","b":[]}}"#),
        "{text}"
    );
}

#[test]
fn a_table_has_types_widths_and_missing_values() {
    let server = start(|_| {});
    let client = Client::of(&server, "ann");
    client.code("data t; length s $ 12; format d date9.; s = 'é\"'; d = 1; output; s = ''; d = .a; output; run;");
    let table = client.run("table.fetch", json!({ "table": "t" }))["Fetch"].take();
    assert_eq!(table["rows"], json!([[1, "é\"", 1.0], [2, "", null]]));
    let schema = table["schema"].as_array().unwrap().iter();
    let fields = Vec::from_iter(schema.map(|field| json!([field["type"], field["width"], field["format"]])));
    assert_eq!(json!(fields), json!([["int64", 8, ""], ["string", 12, ""], ["double", 8, "DATE9."]]));
    assert_eq!(table["attributes"]["Action"], json!({ "type": "string", "value": "fetch" }));
}

#[test]
fn by_groups_follow_their_list_in_order() {
    let server = start(|_| {});
    let client = Client::of(&server, "ann");
    client.code("data t; do g = 11 to 1 by -1; x = 2 * g; output; end; run;");
    let reply = client.call("simple.summary", json!({ "table": { "name": "t", "groupBy": "g" }, "inputs": "x" }));
    let keys = ["ByGroupInfo", "ByGroup1.Summary", "ByGroup2.Summary", "ByGroup10.Summary"];
    assert!(keys.map(|key| reply.text.find(key).unwrap()).is_sorted());
    let attributes = &reply.json["results"]["ByGroup10.Summary"]["attributes"];
    assert_eq!(attributes["ByVar1Value"], json!({ "type": "double", "value": 10.0 }));
}

#[test]
fn the_message_level_mutes_the_log() {
    let server = start(|_| {});
    let client = Client::of(&server, "ann");
    let log = |level| {
        let reply = client.call("runCode", json!({ "code": "data t; x = 1; run;", "_messagelevel": level }));
        reply.json["logEntries"].to_string()
    };
    assert!(log("note").contains("NOTE: "));
    assert_eq!(log("error"), "[]");
}

#[test]
fn an_upload_becomes_a_table() {
    let server = start(|_| {});
    let client = Client::of(&server, "ann");
    let parameters = json!({ "casout": { "name": "t" }, "importoptions": { "filetype": "csv" } });
    let uploader = Client { headers: format!("{}JSON-Parameters: {parameters}\r\n", client.headers), ..client.clone() };
    let reply = uploader.request("PUT", &client.path("table.upload"), b"s,x\r\na,1.5\r\nlonger,\r\n");
    assert_eq!(reply.json["results"]["tableName"], "T", "{}", reply.text);
    let rows = client.run("table.fetch", json!({ "table": "t" }))["Fetch"]["rows"].take();
    assert_eq!(rows, json!([[1, "a", 1.5], [2, "longer", null]]));
}
