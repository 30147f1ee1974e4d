import json
from pathlib import Path

import streamlit as st

order, report = st.tabs(["Order", "Report"])

with order:
    customer = st.text_input("Customer")
    city = st.selectbox("City", [f"Town {number:03}" for number in range(200)])
    extras = st.multiselect("Extras", ["Gift wrap", "Insurance", "Tracking"])
    crates = st.slider("Crates", 0, 50, 5)
    urgent = st.checkbox("Urgent")
    if st.button("Place order"):
        if customer:
            placed = {"customer": customer, "city": city, "extras": extras, "crates": crates, "urgent": urgent}
            Path("order.json").write_text(json.dumps(placed))
            st.success(f"Ordered {crates} crates")
        else:
            st.error("Name the customer")

with report, st.form("report"):
    sheet = st.file_uploader("Sales")
    rate = st.number_input("Tax rate", 0, 30, 10)
    period = st.radio("Period", ["Week", "Month"])
    if st.form_submit_button("Add up") and sheet:
        total = sum(map(int, sheet.read().split()))
        Path("report.json").write_text(json.dumps({"total": total, "rate": rate, "period": period}))
        st.toast(f"The total is {total}")
