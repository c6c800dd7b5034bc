//! Rosters as people save them.

use super::*;
use crate::Sex;

const CLEAN: &str = "id,name,phone,village\nA-1,\"One, Test\",0700,North\n#2,Two,,South\n";

#[test]
fn a_roster_reads_the_same_however_it_was_saved() {
    let clean = Roster::parse(CLEAN).unwrap();
    let find = |id, number| clean.find_by(id, Visit::default().code(), number);
    assert_eq!(find(Some("a-1"), None).unwrap().name, "One, Test");
    assert_eq!(find(None, Some(2)).unwrap().village, "South");
    assert_eq!((find(Some("2"), Some(2)), find(None, None)), (None, None));
    for saved in [
        "\u{feff}ID;Name;Phone;Village\r\nA-1;One, Test;0700;North\r\n;;;\r\n#2;Two;;South\r\n",
        "sep=\t\nCamp list\n\nWard\tVillage\tPatient ID\tFull name\tMobile no.\n61\tNorth\t a-1 \tOne, Test\t'0700\n\tSouth\t#2\tTwo",
        &format!("{CLEAN}#2,Two,,South,,\n,Total: 2,,\n"),
    ] {
        assert_eq!(Roster::parse(saved).unwrap(), clean, "{saved}");
    }
}

fn opened(bytes: &[u8]) -> Roster {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Roster::open(file.path())
}

#[test]
fn unicode_text_is_read_in_either_byte_order() {
    let text = "\u{feff}ID\tName\tPhone\tVillage\r\nA-1\tTést एक\t0700\tNorth\r\n";
    let expected = opened(text.as_bytes());
    assert_eq!(expected.people["a-1"].name, "Tést एक");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes = Vec::from_iter(text.encode_utf16().flat_map(order));
        assert_eq!(opened(&bytes), expected);
    }
}

#[test]
fn a_file_of_another_kind_says_how_to_save_it() {
    let unmarked = Vec::from_iter(CLEAN.encode_utf16().flat_map(u16::to_le_bytes));
    for (bytes, kind) in [
        (&b"PK\x03\x04\x14\x00"[..], "a workbook"),
        (b"\xD0\xCF\x11\xE0\xA1\xB1", "a workbook"),
        (b"id,name\nA-1,T\xE9st\n", "not UTF-8 text"),
        (&unmarked, "not UTF-8 text"),
    ] {
        let fault = opened(bytes).faults.concat();
        assert!(
            fault.ends_with(&format!("it is {kind}: save it as \"CSV UTF-8\"")),
            "{fault}"
        );
    }
}

#[test]
fn a_name_in_several_columns_is_joined() {
    let expected = Roster::parse("id,name,phone\nA,Test One,0700").unwrap();
    for saved in [
        "ID,First Name,Last Name,Contact No\nA,Test,One,0700",
        "Family name,Given name,ID,Phone,Contact number\nOne,Test,A,0700,0800",
        "ID,Surname,Name,Phone\nA,One,Test,0700",
        "ID,Surname,Full name,Phone\nA,ONE,Test One,0700",
        "ID,Name,First,Last,Phone\nA,Test One,T,O,0700",
        "ID,Forename,Middle name,Surname,Phone\nA,Test,One,,0700",
    ] {
        assert_eq!(Roster::parse(saved).unwrap(), expected, "{saved}");
    }
}

#[test]
fn what_is_ambiguous_is_left_out_and_its_place_named() {
    for (saved, cause) in [
        ("A-1,One,0700,North", "no row has the heading ID"),
        ("id,mrn,name", "columns 1 and 2 could both be the ID"),
        (&format!("{CLEAN}a-1,Three,,"), "lines 2 and 4 give one ID"),
        (
            &format!("{CLEAN}B,Three, Test,0701,East"),
            "line 4 has more cells",
        ),
        (
            &format!("{CLEAN}B,\"Three,0701,East\nC,Four,,"),
            "line 4 has a quote",
        ),
    ] {
        let error = Roster::parse(saved).map_or_else(
            |error| error,
            |roster| {
                assert!(
                    roster
                        .people
                        .values()
                        .all(|person| !person.name.contains("Three"))
                );
                assert_eq!(roster.people.contains_key("a-1"), !saved.contains("a-1"));
                roster.faults.concat()
            },
        );
        assert!(error.starts_with(cause), "{error}");
    }
}

#[test]
fn details_are_read_under_the_headings_that_people_use() {
    let expected = Details {
        age: Some(61),
        sex: Some(Sex::Female),
        diabetes: Some(true),
        acuity_right: "6/18".parse().ok(),
        acuity_left: "CF".parse().ok(),
        consent: Some(false),
    };
    for saved in [
        "id,age,sex,diabetes,acuity_right,acuity_left,consent\nA,61,female,yes,'6/18,CF,no",
        "MRN;Age (years);Gender;DM;VA RE;VA (LE);Consent given\nA;61 yrs;F;Type 2;6/18;cf;Refused",
        "ID,Age,Sex,Diabetic?,Right VA,Vision OS,Consent\nA,61,F,Y,6/18,FC,N\nA,61,,,,,",
    ] {
        let roster = Roster::parse(saved).unwrap();
        assert_eq!(roster.by_id("a").unwrap().details, expected, "{saved}");
        assert!(roster.faults.is_empty());
    }
}

#[test]
fn an_unclear_detail_is_named_and_costs_nothing_else() {
    for (saved, fault) in [
        (
            "id,name,age,VA right\nA,One,61,18-Jun",
            "the acuity_right on line 2 is not an acuity",
        ),
        (
            "id,name,age,sex\nA,One,61,2\nB,Two,,1",
            "the sex on lines 2, 3 is not female",
        ),
        (
            "id,name,age,sex,gender\nA,One,61,F,M",
            "columns 4 and 5 could both be the sex",
        ),
        (
            "id,name,age,sex\nA,One,61,F\nA,One,61,M\nA,One,,F",
            "lines 2 and 3 differ in the sex",
        ),
        (
            "id,name,age,VA left\nA,One,61,1.0\nB,Two,,0",
            "the acuity_left seems to be in logMAR",
        ),
    ] {
        let roster = Roster::parse(saved).unwrap();
        let person = serde_json::to_value(roster.by_id("A")).unwrap();
        let details = Details {
            age: Some(61),
            ..Details::default()
        };
        assert_eq!(
            (&person["name"], &person["details"]),
            (&"One".into(), &serde_json::json!(details))
        );
        assert!(
            roster.faults.iter().any(|named| named.starts_with(fault)),
            "{:?}",
            roster.faults
        );
    }
}

#[test]
fn a_heading_says_that_bare_numbers_are_logmar() {
    let roster = Roster::parse("ID,VA right (logMAR),logMAR OS\nA,1.0,HM").unwrap();
    let details = &roster.by_id("A").unwrap().details;
    let eyes = [Detail::AcuityRight, Detail::AcuityLeft].map(|eye| details.get(eye).unwrap());
    assert_eq!(eyes, ["logMAR 1.0", "HM"]);
}

#[test]
fn a_roster_is_rebuilt_from_its_people_whose_json_has_no_empty_details() {
    let code = Visit::default().code();
    let roster = Roster::parse(&format!("id,name,age\nA,One,\n{code},Two,40")).unwrap();
    assert_eq!(
        serde_json::to_string(&roster.by_id("A")).unwrap(),
        r#"{"name":"One","phone":"","village":""}"#
    );
    let copy = |person| serde_json::from_value(serde_json::json!(person)).unwrap();
    let rebuilt: Roster = (roster.people())
        .map(|(id, person)| (id.to_uppercase(), copy(person)))
        .collect();
    assert_eq!(rebuilt, roster);
    assert_eq!(
        rebuilt.find(&Visit::default()).unwrap().details.age,
        Some(40)
    );
}
